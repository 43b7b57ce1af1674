/* The tool for OMPT in a program that `rsinst run` has started. The numbers are those of the OpenMP specification. */
#include "adapters/offload/ompt.h"
#include <dlfcn.h>

#include "adapters/interpose/interpose.h"
#include "adapters/offload/offload.h"
#include "adapters/omp_preload/constructs.h"
#include "rsinst_process.h"
#include "rsinst_system.h"
#include "rsinst_text.h"

enum callback {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_CREATE = 5,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_SYNC_REGION_WAIT = 16,
    ON_MUTEX_RELEASED = 17,
    ON_MUTEX_ACQUIRE = 26,
    ON_MUTEX_ACQUIRED = 27,
};

enum sync_region {
    SYNC_BARRIER = 1,
    SYNC_IMPLICIT_BARRIER,
    SYNC_EXPLICIT_BARRIER,
    SYNC_LIBRARY_BARRIER,
    SYNC_TASKWAIT,
    SYNC_TASKGROUP,
    SYNC_REDUCTION,
    SYNC_WORKSHARING_BARRIER,
    SYNC_PARALLEL_BARRIER,
};

enum { SCOPE_BEGIN = 1 };
enum { MUTEX_CRITICAL = 5, MUTEX_ORDERED = 7 };
enum { TASK_IMPLICIT = 2, TASK_EXPLICIT = 4, PARALLEL_LEAGUE = 0x40000000 };
enum { STATUS_YIELD = 2, STATUS_EARLY_FULFILL = 5, STATUS_LATE_FULFILL = 6, STATUS_SWITCH = 7 };

/* The tool_data of a region or an implicit task is its team. */
enum { MEASURED_TASK = 2 };
/* In place of a team: the threads run a kernel for a device that is the host itself, and its time is the device's. */
enum { ON_DEVICE = 4 };

static omp_team team_in(const tool_data *data)
{
    return *data == ON_DEVICE ? 0 : *data;
}

struct task_frames {
    void *exit_frame; /* null while the task's own code is not running */
};

typedef int task_info_function(int level, int *flags, tool_data **task, struct task_frames **frames,
                               tool_data **parallel, int *thread_number);

static task_info_function *get_task_info;

/* For `target nowait`, LLVM's library starts a thread that forks a team of helpers. They sleep until the program ends.
 */
static bool forks_helpers(const void *caller)
{
    static __thread bool has_forked;
    bool is_first = !has_forked;
    has_forked = true;
    const struct offloading *state = is_first && !rsinst_current() ? rsinst_offloading() : NULL;
    return state && (state->has_host_code || state->has_other_code) && SYSTEM(gettid) != SYSTEM(getpid) &&
           rsinst_is_within(rsinst_extent_around((uintptr_t)get_task_info), caller);
}

/* Callbacks leave out the trailing parameters that they do not need. */

static void on_parallel_begin(tool_data *task, const void *frames, tool_data *parallel, unsigned threads, int flags,
                              const void *caller)
{
    (void)frames, (void)threads;
    if ((task && *task == ON_DEVICE) || rsinst_target_open_call())
        *parallel = ON_DEVICE;
    else
        *parallel = flags & PARALLEL_LEAGUE || forks_helpers(caller) ? 0 : rsinst_omp_fork();
}

static void on_parallel_end(const tool_data *parallel)
{
    rsinst_omp_join(team_in(parallel));
}

static void arrive(tool_data *task)
{
    rsinst_omp_arrive(team_in(task));
    *task = 0;
}

static void on_implicit_task(int endpoint, const tool_data *parallel, tool_data *task, unsigned size, unsigned number,
                             int flags)
{
    if (endpoint == SCOPE_BEGIN && parallel && *parallel == ON_DEVICE) {
        *task = ON_DEVICE;
        return;
    }
    if (!(flags & TASK_IMPLICIT))
        return;
    if (endpoint == SCOPE_BEGIN) {
        *task = parallel ? *parallel : 0;
        rsinst_omp_begin(*task, (int)number, (int)size);
    } else if (number == 0) {
        /* A team of one has no barrier at which to arrive. */
        arrive(task);
    }
}

/* Libraries of OpenMP 5.0 report the barriers of regions and of worksharing constructs alike. */
static bool has_left_region(void)
{
    struct task_frames *frames = NULL;
    return get_task_info(0, NULL, NULL, &frames, NULL, NULL) && frames && !frames->exit_frame;
}

static void on_sync_region_wait(enum sync_region kind, int endpoint, const tool_data *parallel, tool_data *task)
{
    static const enum construct constructs[] = {
        [SYNC_BARRIER] = OMP_BARRIER,
        [SYNC_IMPLICIT_BARRIER] = OMP_WORKSHARING_BARRIER,
        [SYNC_EXPLICIT_BARRIER] = OMP_BARRIER,
        [SYNC_LIBRARY_BARRIER] = OMP_WORKSHARING_BARRIER,
        [SYNC_TASKWAIT] = OMP_TASKWAIT,
        [SYNC_TASKGROUP] = OMP_TASKGROUP,
        [SYNC_REDUCTION] = OMP_WORKSHARING_BARRIER,
        [SYNC_WORKSHARING_BARRIER] = OMP_WORKSHARING_BARRIER,
    };
    (void)parallel;
    bool begins = endpoint == SCOPE_BEGIN;
    if (begins && (kind == SYNC_PARALLEL_BARRIER || (kind == SYNC_IMPLICIT_BARRIER && has_left_region())))
        arrive(task);
    else if ((size_t)kind < COUNT_OF(constructs))
        (begins ? rsinst_omp_wait : rsinst_omp_leave)(constructs[kind]);
}

static void on_mutex(int kind, void (*record)(enum construct))
{
    if (kind == MUTEX_CRITICAL || kind == MUTEX_ORDERED)
        record(kind == MUTEX_CRITICAL ? OMP_CRITICAL : OMP_ORDERED);
}

static void on_mutex_acquire(int kind)
{
    on_mutex(kind, rsinst_omp_wait);
}

static void on_mutex_acquired(int kind)
{
    on_mutex(kind, rsinst_omp_work);
}

static void on_mutex_released(int kind)
{
    on_mutex(kind, rsinst_omp_leave);
}

static void on_task_create(const tool_data *parent, const void *frames, tool_data *task, int flags)
{
    (void)parent, (void)frames;
    *task = flags & TASK_EXPLICIT && rsinst_omp_is_unprobed() ? MEASURED_TASK : 0;
}

/* A task that runs on this thread. The entries are kept for the next task at the same depth. */
struct running_task {
    const tool_data *task;
    const tool_data *interrupted;
    void *token;
    struct running_task *outer;
    struct running_task *inner;
};

static __thread struct running_task no_task, *innermost;

static void begin_task(const tool_data *interrupted, const tool_data *task)
{
    struct running_task *outer = innermost ? innermost : &no_task;
    if (!outer->inner && !(outer->inner = rsinst_allocate(sizeof *outer)))
        return;
    innermost = outer->inner;
    *innermost = (struct running_task){task, interrupted, rsinst_omp_task(), outer, innermost->inner};
}

static void on_task_schedule(const tool_data *prior, int status, const tool_data *next)
{
    if (status == STATUS_EARLY_FULFILL || status == STATUS_LATE_FULFILL)
        return;
    bool goes_on = status == STATUS_SWITCH || status == STATUS_YIELD;
    /* An untied task hands the thread back after each of its parts. */
    if (innermost && innermost->task == prior && (!goes_on || innermost->interrupted == next)) {
        rsinst_omp_task_end(innermost->token);
        innermost = innermost->outer;
    } else if (goes_on && next && *next == MEASURED_TASK) {
        begin_task(prior, next);
    }
}

static int initialize(lookup_function *lookup, int device, tool_data *data)
{
    static const struct {
        enum callback event;
        any_function *function;
    } callbacks[] = {
        {ON_PARALLEL_BEGIN, (any_function *)on_parallel_begin},
        {ON_PARALLEL_END, (any_function *)on_parallel_end},
        {ON_IMPLICIT_TASK, (any_function *)on_implicit_task},
        {ON_SYNC_REGION_WAIT, (any_function *)on_sync_region_wait},
        {ON_MUTEX_ACQUIRE, (any_function *)on_mutex_acquire},
        {ON_MUTEX_ACQUIRED, (any_function *)on_mutex_acquired},
        {ON_MUTEX_RELEASED, (any_function *)on_mutex_released},
        {ON_TASK_CREATE, (any_function *)on_task_create},
        {ON_TASK_SCHEDULE, (any_function *)on_task_schedule},
    };
    (void)device, (void)data;
    set_callback_function *set_callback = (set_callback_function *)lookup("ompt_set_callback");
    get_task_info = (task_info_function *)lookup("ompt_get_task_info");
    if (!set_callback || !get_task_info)
        return 0;
    for (size_t i = 0; i < COUNT_OF(callbacks); i++)
        set_callback(callbacks[i].event, callbacks[i].function);
    rsinst_target_join_ompt(set_callback);
    return 1;
}

static void finalize(tool_data *data)
{
    (void)data;
}

/* The libraries of LLVM and Intel call it by this version, under which nothing else finds it (gomp_entries.c). */
__asm__(".symver ompt_start_tool, ompt_start_tool@VERSION");

/* A library takes only one tool, and the user's own goes first. */
__attribute__((visibility("default"))) struct tool *ompt_start_tool(unsigned version, const char *library)
{
    static struct tool own = {initialize, finalize, 0};
    __typeof__(ompt_start_tool) *start_next = (__typeof__(ompt_start_tool) *)dlsym(RTLD_NEXT, "ompt_start_tool");
    struct tool *other = start_next ? start_next(version, library) : NULL;
    dlerror();
    if (!rsinst_measuring())
        return other;
    if (!other && !rsinst_library_seeks_tool())
        return &own;
    WARN("OpenMP constructs without probes are not measured, because another OMPT tool is in use");
    return other;
}
