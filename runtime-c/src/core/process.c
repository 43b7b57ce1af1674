/* The life of the measurement: its start, further copies of the runtime, and its end. */
#include "core/process.h"

#include "core/adapt.h"
#include "core/counter/boundary.h"
#include "core/ending.h"
#include "core/filter/filter.h"
#include "core/fork.h"
#include "core/host.h"
#include "core/image.h"
#include "core/node/handouts.h"
#include "core/node/history.h"
#include "core/node/keeper.h"
#include "core/node/roster.h"
#include "core/place.h"
#include "core/regions.h"
#include "core/selection.h"
#include "core/trace/stream.h"
#include "rsinst_text.h"
#include "rsinst_thread.h"
#include "rsinst_unbalanced.h"

/* Copies find the state in /proc/self/maps: its address is the offset at which an empty file of this name is mapped.
 * Symbols would not do: plug-ins are loaded with RTLD_LOCAL, version scripts hide them, and the copy that made the
 * state may have been unloaded. */
#define STATE_NAME "rsinst-state-" FINGERPRINT

struct process *rsinst_process;

/* What a copy learns from the memory map. */
struct findings {
    struct process *state;
    bool has_network_card;
};

static bool look_at_mapping(const struct mapping *mapping, void *context)
{
    static const char cards[][20] = {"/dev/infiniband/", "/dev/cxi", "/dev/hfi1", "/dev/kgni"};
    struct findings *found = context;
    for (size_t i = 0; i < COUNT_OF(cards); i++)
        found->has_network_card |= rsinst_after(mapping->name, cards[i]) != NULL;
    if (!found->state && rsinst_after(mapping->name, "/memfd:" STATE_NAME " "))
        found->state = (struct process *)rsinst_at(mapping->offset);
    /* Only the first copy may have to start a keeper. */
    return !found->state || found->state->copies == 0;
}

static struct process *map_state(void)
{
    struct process *process = rsinst_allocate_state();
    if (!process)
        return NULL;
    int file = (int)SYSTEM(memfd_create, STATE_NAME, 0);
    SYSTEM(mmap, 0, 1, PROT_NONE, MAP_PRIVATE, file, process);
    SYSTEM(close, file);
    /* Without a standard error, its number goes to one of the program's own files. */
    if (file <= STDERR_FILENO)
        process->has_warned = SYSTEM(fcntl, STDERR_FILENO, F_GETFD) < 0;
    return process;
}

static bool create_image(struct process *process, struct orphan *keeper)
{
    struct place *place = &process->place;
    if (!(process->generation == 1 ? rsinst_place_choose(process) : rsinst_place_return(process)))
        return false;
    rsinst_keeper_start(process, keeper);
    /* What lies on the node when the process is killed would be lost without a keeper. */
    if ((place->is_on_node || process->generation > 1) && !rsinst_await_orphan(keeper) &&
        place->storage == STORAGE_AUTO)
        place->is_on_node = false;
    return rsinst_image_create(process);
}

static void begin_image(struct process *process)
{
    process->generation++;
    process->threads = 0;
    process->header = NULL;
    struct orphan keeper = {0};
    bool has_image = create_image(process, &keeper);
    if (has_image) {
        rsinst_describe_process();
        rsinst_host_begin(process);
        rsinst_trace_begin_image(process);
        for (struct region *build = process->builds; build; build = build->next)
            rsinst_region_id(build);
        /* Most forked children are gone at once, and there may be thousands. */
        if (!process->parents_header)
            rsinst_history_begin(process->header);
        rsinst_adapt_calibrate(process);
    } else if (process->parents_header) {
        __atomic_add_fetch(&process->parents_header->unmeasured_children, 1, __ATOMIC_RELAXED);
    }
    rsinst_await_orphan(&keeper);
    if (has_image)
        rsinst_roster_enrol(process);
    rsinst_roster_leave(process);
    __atomic_store_n(&process->phase, has_image ? PHASE_MEASURING : PHASE_OFF, __ATOMIC_RELEASE);
}

/* A test program of autoconf, CMake or Meson has no runtime of its own, but may load an instrumented library. */
static bool is_build_test(void)
{
    const char *path = program_invocation_name ? program_invocation_name : "";
    const char *name = rsinst_after_last(path, '/');
    for (; *path; path++)
        if (rsinst_after(path, "/meson-private/"))
            return true;
    return rsinst_equal(name, "conftest") || rsinst_after(name, "cmTC_");
}

static void start_measuring(struct process *process)
{
    if (!rsinst_is_on(SETTING_ENABLE, true) || is_build_test() || rsinst_is_left_out())
        return;
    bool *is_own = rsinst_allocate_unforked(sizeof *is_own);
    if (!is_own || pthread_key_create(&process->thread_key, NULL) != 0 || !rsinst_regions_start(process)) {
        WARN("out of memory; this run is not measured");
        return;
    }
    *is_own = true;
    process->is_own = is_own;
    process->clock = rsinst_clock_choose();
    rsinst_clock_is_counter = process->clock.is_counter;
    process->adaptation = (enum adapt_setting)rsinst_choice(SETTING_ADAPT);
    begin_image(process);
    /* All ranks have the same settings, so the first speaks for them. The report has everyone's warnings. */
    bool is_quiet = process->place.rank > 0 && !process->has_warned;
    process->has_warned |= is_quiet;
    if (process->phase == PHASE_MEASURING) {
        process->filter = rsinst_filter_load();
        rsinst_counters_choose(process);
    }
    rsinst_check_settings();
    process->has_warned &= !is_quiet;
}

/* A library is loaded after the last one was unloaded. */
static void resume_measuring(struct process *process)
{
    if (process->exit_stage == EXIT_AWAITED)
        return;
    if (process->place.is_on_node || process->exit_stage == EXIT_REACHED) {
        process->place.is_child = true;
        rsinst_regions_restart(process);
        begin_image(process);
        return;
    }
    process->header->state = STATE_OPEN;
    if (rsinst_place_return(process)) {
        struct orphan keeper;
        rsinst_keeper_start(process, &keeper);
        rsinst_await_orphan(&keeper);
        rsinst_roster_enrol(process);
    }
    process->place.is_on_node = false;
    rsinst_roster_leave(process);
}

static void connect_copy(void)
{
    struct findings findings = {0};
    char line[160];
    rsinst_each_mapping(line, sizeof line, look_at_mapping, &findings);
    struct process *found = findings.state;
    struct process *process = found ? found : map_state();
    if (!process)
        return;
    rsinst_process = process;
    rsinst_clock_is_counter = process->clock.is_counter;

    struct guard guard = rsinst_guard_and_lock();
    process->has_network_card |= findings.has_network_card;
    if (!found) {
        process->pid = (int)SYSTEM(getpid);
        start_measuring(process);
    } else if (process->copies == 0 && process->phase == PHASE_MEASURING) {
        resume_measuring(process);
    }
    if (found)
        rsinst_trace_begin_late(process);
    process->copies++;
    if (process->phase != PHASE_OFF) {
        rsinst_regions_add_builds();
        rsinst_threads_attach();
    }
    rsinst_unguard(guard);
    /* This waits for any fork, and the thread that forks may need the lock for a sample. */
    if (process->phase != PHASE_OFF)
        rsinst_watch_forks();
}

void rsinst_attach(void)
{
    /* The loader runs constructors one at a time, and this copy's runs before its module can start a thread. */
    static bool has_tried;
    if (LIKELY(has_tried))
        return;
    has_tried = true;
    int saved = errno;
    struct guard guard = rsinst_guard();
    connect_copy();
    rsinst_unguard(guard);
    errno = saved;
}

void rsinst_detach(void)
{
    struct process *process = rsinst_process;
    if (!process)
        return;
    struct guard guard = rsinst_guard_and_lock();
    rsinst_threads_detach();
    /* The pid differs in a child of vfork. */
    if (--process->copies == 0 && process->phase == PHASE_MEASURING && process->pid == SYSTEM(getpid)) {
        rsinst_report_open_annotations();
        rsinst_end_image(process);
    }
    /* A node on which no rank is measured has no keeper to do it. */
    if (process->copies == 0 && process->phase == PHASE_OFF && rsinst_is_preloaded("/librsinst-"))
        rsinst_remove_handouts();
    rsinst_unguard(guard);
    rsinst_await_ending_threads();
    rsinst_await_forking_threads();
}

bool rsinst_measuring(void)
{
    rsinst_attach();
    struct process *process = rsinst_process;
    if (!process)
        return false;
    rsinst_notice_fork(process);
    if (UNLIKELY(__atomic_load_n(&process->phase, __ATOMIC_ACQUIRE) == PHASE_FORKED) && !rsinst_is_guarded()) {
        struct guard guard = rsinst_guard_and_lock();
        if (process->phase == PHASE_FORKED)
            begin_image(process);
        rsinst_unguard(guard);
    }
    return __atomic_load_n(&process->phase, __ATOMIC_ACQUIRE) == PHASE_MEASURING;
}
