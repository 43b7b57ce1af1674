/* The life of the measurement: its start, further copies of the runtime, fork, and its end. */
#include "core/process.h"

#include <sys/prctl.h>

#include "core/adapt.h"
#include "core/binaries.h"
#include "core/counter/boundary.h"
#include "core/filter/filter.h"
#include "core/image.h"
#include "core/keeper.h"
#include "core/place.h"
#include "core/regions.h"
#include "core/selection.h"
#include "core/snapshot.h"
#include "core/trace/stream.h"
#include "rsinst_text.h"
#include "rsinst_thread.h"
#include "rsinst_unbalanced.h"

/* Copies find the state by this name in /proc/self/maps. Symbols would not do: plug-ins are loaded with RTLD_LOCAL,
 * version scripts hide them, and the copy that made the state may have been unloaded. */
#if __has_include("fingerprint.h")
#include "fingerprint.h" /* the build makes it from the sources, so copies of other versions measure apart */
#else
#define FINGERPRINT "0"
#endif
#define STATE_NAME "rsinst-state-" FINGERPRINT

struct process *rsinst_process;

static bool take_if_state(const struct mapping *mapping, void *found)
{
    if (!rsinst_after(mapping->name, "/memfd:" STATE_NAME " "))
        return true;
    *(void **)found = mapping->start;
    return false;
}

static struct process *map_state(void)
{
    struct process *process = NULL;
    int file = (int)SYSTEM(memfd_create, STATE_NAME, 0);
    if (file >= 0) {
        if (rsinst_size_allowed(sizeof *process) && SYSTEM(ftruncate, file, sizeof *process) == 0)
            process = rsinst_map(sizeof *process, MAP_PRIVATE, file, 0);
        SYSTEM(close, file);
    }
    process = process ? process : rsinst_map(sizeof *process, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* Without a standard error, its number goes to one of the program's own files. */
    if (process && file <= STDERR_FILENO)
        process->has_warned = SYSTEM(fcntl, STDERR_FILENO, F_GETFD) < 0;
    return process;
}

static void begin_image(struct process *process)
{
    process->generation++;
    process->threads = 0;
    if (!rsinst_image_create(process)) {
        __atomic_store_n(&process->phase, PHASE_OFF, __ATOMIC_RELEASE);
        return;
    }
    rsinst_describe_process();
    rsinst_trace_begin_image(process);
    for (struct region *build = process->builds; build; build = build->next_build)
        rsinst_region_id(build);
    rsinst_adapt_calibrate(process);
    __atomic_store_n(&process->phase, PHASE_MEASURING, __ATOMIC_RELEASE);
    if (*process->place.node_folder)
        rsinst_snapshot_start(&process->place);
    rsinst_keeper_start(process);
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
    if (pthread_key_create(&process->thread_key, NULL) != 0 || !rsinst_regions_start(process)) {
        WARN("out of memory; this run is not measured");
        return;
    }
    process->clock = rsinst_clock_choose();
    rsinst_clock_is_counter = process->clock.is_counter;
    process->adaptation = (enum adapt_setting)rsinst_choice(SETTING_ADAPT);
    if (rsinst_place_choose(process))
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
    if (*process->place.node_folder) {
        process->place.is_child = true;
        begin_image(process);
    } else {
        process->header->state = STATE_OPEN;
        rsinst_keeper_start(process);
    }
}

static void before_fork(void)
{
    struct process *process = rsinst_process;
    int is_subreaper = 0;
    SYSTEM(prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
    struct guard guard = rsinst_guard_and_lock();
    process->place.is_below_reaper |= is_subreaper || process->pid == 1;
    if (!process->family_has_warned)
        process->family_has_warned = rsinst_map(sizeof(bool), MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    rsinst_unguard(guard);
}

/* Runs in each copy. Other threads are gone, perhaps from the middle of a slow path. */
static void after_fork_in_child(void)
{
    struct process *process = rsinst_process;
    rsinst_self = NULL;
    if (process->phase == PHASE_OFF || process->pid == SYSTEM(getpid))
        return;
    struct thread *thread = pthread_getspecific(process->thread_key);
    /* A child that forks before it has an image may have left some of its parent's path already. */
    if (thread && thread->generation == process->generation && process->phase == PHASE_MEASURING)
        process->forked_in = thread->current;
    process->pid = (int)SYSTEM(getpid);
    process->phase = PHASE_FORKED;
    process->lock_owner = 0;
    process->memory = (struct span){0};
    process->header = NULL;
    process->keeper = 0;
    process->place.is_child = true;
    rsinst_regions_unshare(process);
}

static void connect_copy(void)
{
    struct process *found = NULL;
    char line[160];
    rsinst_each_mapping(line, sizeof line, take_if_state, &found);
    struct process *process = found ? found : map_state();
    if (!process)
        return;
    rsinst_process = process;
    rsinst_clock_is_counter = process->clock.is_counter;

    struct guard guard = rsinst_guard_and_lock();
    if (!found) {
        process->pid = (int)SYSTEM(getpid);
        start_measuring(process);
    } else if (process->copies == 0) {
        /* With no copy loaded, no handler has seen a fork. */
        after_fork_in_child();
        if (process->phase == PHASE_MEASURING)
            resume_measuring(process);
    }
    if (found)
        rsinst_trace_begin_late(process);
    process->copies++;
    if (process->phase != PHASE_OFF) {
        rsinst_regions_add_builds();
        rsinst_threads_attach();
        pthread_atfork(before_fork, NULL, after_fork_in_child);
    }
    rsinst_unguard(guard);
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
    /* The pid differs after a fork that ran no handlers. */
    if (--process->copies == 0 && process->phase == PHASE_MEASURING && process->pid == SYSTEM(getpid)) {
        rsinst_report_open_annotations();
        rsinst_keeper_stop(process);
        rsinst_stamp(process->header, &process->clock);
        if (process->place.requesting_pid == process->pid)
            rsinst_binaries_finish(&process->place);
        process->header->state = STATE_EXITED;
        long error = *process->place.node_folder ? rsinst_snapshot_finish(&process->place) : 0;
        if (error)
            WARN("cannot write to ", process->place.run_folder, ": ", rsinst_error_text(error),
                 "; the profile stays in ", process->place.node_folder);
    }
    rsinst_unguard(guard);
}

bool rsinst_measuring(void)
{
    rsinst_attach();
    struct process *process = rsinst_process;
    if (!process)
        return false;
    if (UNLIKELY(__atomic_load_n(&process->phase, __ATOMIC_ACQUIRE) == PHASE_FORKED) && !rsinst_is_guarded()) {
        struct guard guard = rsinst_guard_and_lock();
        if (process->phase == PHASE_FORKED)
            begin_image(process);
        rsinst_unguard(guard);
    }
    return __atomic_load_n(&process->phase, __ATOMIC_ACQUIRE) == PHASE_MEASURING;
}
