/* The entry points of libgomp that GCC 4.9 and later call for teams, barriers, critical sections and tasks. */
#include "adapters/omp_preload/constructs.h"
#include "adapters/omp_preload/libgomp.h"
#include "rsinst_process.h"
#include "rsinst_system.h"

#define ENTRY __attribute__((visibility("default")))

/* A symbol that has only a version which is not its default is found by code that was linked with libgomp, but not by
 * dlsym or by a weak reference. So a program without OpenMP sees none. LLVM's library has one version for all. */
#define VERSIONED(version, names)                                                                                      \
    __asm__(".irp name, " names "\n.symver GOMP_\\name, GOMP_\\name@GOMP_" version "\n"                                \
            ".globl in_libomp_\\name\n.set in_libomp_\\name, GOMP_\\name\n"                                            \
            ".symver in_libomp_\\name, GOMP_\\name@VERSION\n.endr")

VERSIONED("1.0", "barrier, critical_start, critical_end, critical_name_start, critical_name_end, ordered_start, "
                 "ordered_end, loop_end, sections_end");
VERSIONED("2.0", "task, taskwait");
VERSIONED("4.0", "barrier_cancel, loop_end_cancel, sections_end_cancel, parallel, parallel_sections, taskgroup_end, "
                 "parallel_loop_static, parallel_loop_dynamic, parallel_loop_guided, parallel_loop_runtime");
VERSIONED("4.5", "parallel_loop_nonmonotonic_dynamic, parallel_loop_nonmonotonic_guided, taskloop, taskloop_ull");
VERSIONED("5.0", "parallel_loop_nonmonotonic_runtime, parallel_loop_maybe_nonmonotonic_runtime, parallel_reductions");

typedef void outlined(void *data);

int omp_get_thread_num(void);
int omp_get_num_threads(void);

/* The library of the team that this thread works in. Asking the loader there could deadlock, since the master may be
 * running a constructor, with the loader's lock. */
static __thread const struct libgomp *team_library;

#define CALLERS_LIBRARY (team_library ? team_library : rsinst_libgomp_of(__builtin_return_address(0)))

/* Parallel regions */

struct parallel {
    /* GOMP_parallel_reductions looks for these at the start of the region's data. */
    void *reductions;
    outlined *function;
    void *data;
    const struct libgomp *library;
    const struct libgomp *outer_library;
    omp_team team;
};

static void run_region(void *argument)
{
    const struct parallel *region = argument;
    const struct libgomp *library = team_library = region->library;
    if (region->team)
        rsinst_omp_begin(region->team, REAL(library, omp_get_thread_num)(), REAL(library, omp_get_num_threads)());
    region->function(region->data);
    rsinst_omp_arrive(region->team);
}

static struct parallel fork_region(outlined *function, void *data)
{
    const struct libgomp *library = rsinst_libgomp_of((const void *)function);
    return (struct parallel){NULL, function, data, library, team_library, library->is_measured ? rsinst_omp_fork() : 0};
}

static void join_region(const struct parallel *region)
{
    rsinst_omp_join(region->team);
    team_library = region->outer_library;
}

#define LIST(...) __VA_ARGS__
#define PARALLEL(name, parameters, ...)                                                                                \
    ENTRY void name(outlined *function, void *data, unsigned threads, LIST parameters)                                 \
    {                                                                                                                  \
        struct parallel region = fork_region(function, data);                                                          \
        REAL(region.library, name)(run_region, &region, threads, __VA_ARGS__);                                         \
        join_region(&region);                                                                                          \
    }

#define LOOP_WITH_CHUNKS(name)                                                                                         \
    PARALLEL(name, (long start, long end, long step, long chunk, unsigned flags), start, end, step, chunk, flags)
#define LOOP_WITHOUT_CHUNKS(name)                                                                                      \
    PARALLEL(name, (long start, long end, long step, unsigned flags), start, end, step, flags)

PARALLEL(GOMP_parallel, (unsigned flags), flags)
PARALLEL(GOMP_parallel_sections, (unsigned count, unsigned flags), count, flags)
GOMP_LOOPS_WITH_CHUNKS(LOOP_WITH_CHUNKS)
GOMP_LOOPS_WITHOUT_CHUNKS(LOOP_WITHOUT_CHUNKS)

ENTRY unsigned GOMP_parallel_reductions(outlined *function, void *data, unsigned threads, unsigned flags)
{
    struct parallel region = fork_region(function, data);
    region.reductions = *(void **)data;
    unsigned size = REAL(region.library, GOMP_parallel_reductions)(run_region, &region, threads, flags);
    join_region(&region);
    return size;
}

/* Waiting. Where LLVM's library reports it as well, that report falls inside these and is left out. */

#define WAIT(name, construct)                                                                                          \
    ENTRY void name(void)                                                                                              \
    {                                                                                                                  \
        const struct libgomp *library = CALLERS_LIBRARY;                                                               \
        rsinst_omp_wait(construct);                                                                                    \
        REAL(library, name)();                                                                                         \
        rsinst_omp_leave(construct);                                                                                   \
    }

#define CANCELLABLE_WAIT(name, construct)                                                                              \
    ENTRY bool name(void)                                                                                              \
    {                                                                                                                  \
        const struct libgomp *library = CALLERS_LIBRARY;                                                               \
        rsinst_omp_wait(construct);                                                                                    \
        bool is_cancelled = REAL(library, name)();                                                                     \
        rsinst_omp_leave(construct);                                                                                   \
        return is_cancelled;                                                                                           \
    }

#define EXCLUSION(start, end, construct, parameter, argument)                                                          \
    ENTRY void start(parameter)                                                                                        \
    {                                                                                                                  \
        const struct libgomp *library = CALLERS_LIBRARY;                                                               \
        rsinst_omp_wait(construct);                                                                                    \
        REAL(library, start)(argument);                                                                                \
        rsinst_omp_work(construct);                                                                                    \
    }                                                                                                                  \
    ENTRY void end(parameter)                                                                                          \
    {                                                                                                                  \
        rsinst_omp_leave(construct);                                                                                   \
        REAL(CALLERS_LIBRARY, end)(argument);                                                                          \
    }

WAIT(GOMP_barrier, OMP_BARRIER)
WAIT(GOMP_loop_end, OMP_WORKSHARING_BARRIER)
WAIT(GOMP_sections_end, OMP_WORKSHARING_BARRIER)
WAIT(GOMP_taskwait, OMP_TASKWAIT)
WAIT(GOMP_taskgroup_end, OMP_TASKGROUP)
CANCELLABLE_WAIT(GOMP_barrier_cancel, OMP_BARRIER)
CANCELLABLE_WAIT(GOMP_loop_end_cancel, OMP_WORKSHARING_BARRIER)
CANCELLABLE_WAIT(GOMP_sections_end_cancel, OMP_WORKSHARING_BARRIER)
EXCLUSION(GOMP_critical_start, GOMP_critical_end, OMP_CRITICAL, void, )
EXCLUSION(GOMP_critical_name_start, GOMP_critical_name_end, OMP_CRITICAL, void **lock, lock)
EXCLUSION(GOMP_ordered_start, GOMP_ordered_end, OMP_ORDERED, void, )

/* Tasks. The library copies a task's data and writes into it, so nothing can be added to that. Instead each of the
 * program's task functions gets a stand-in with an address of its own. */

#define EIGHT_SLOTS(EACH, high)                                                                                        \
    EACH(high##0) EACH(high##1) EACH(high##2) EACH(high##3) EACH(high##4) EACH(high##5) EACH(high##6) EACH(high##7)
#define FOUR_EIGHTS(EACH, high, a, b, c, d)                                                                            \
    EIGHT_SLOTS(EACH, high##a) EIGHT_SLOTS(EACH, high##b) EIGHT_SLOTS(EACH, high##c) EIGHT_SLOTS(EACH, high##d)
#define EIGHT_EIGHTS(EACH, high) FOUR_EIGHTS(EACH, high, 0, 1, 2, 3) FOUR_EIGHTS(EACH, high, 4, 5, 6, 7)
#define ALL_SLOTS(EACH) EIGHT_EIGHTS(EACH, 00) EIGHT_EIGHTS(EACH, 01) EIGHT_EIGHTS(EACH, 02) EIGHT_EIGHTS(EACH, 03)

enum { SLOTS = 256 };

static outlined *task_functions[SLOTS];

__attribute__((noinline)) static void run_task(void *data, int slot)
{
    void *token = rsinst_omp_task();
    task_functions[slot](data);
    rsinst_omp_task_end(token);
}

#define DEFINE_STAND_IN(slot)                                                                                          \
    static void task_##slot(void *data)                                                                                \
    {                                                                                                                  \
        run_task(data, slot);                                                                                          \
    }
ALL_SLOTS(DEFINE_STAND_IN)

static outlined *stand_in(const struct libgomp *library, outlined *function)
{
#define LIST_STAND_IN(slot) task_##slot,
    static outlined *const stand_ins[SLOTS] = {ALL_SLOTS(LIST_STAND_IN)};
    static bool has_warned;
    if (!library->is_measured || !rsinst_omp_is_unprobed())
        return function;
    for (size_t tries = 0; tries < SLOTS; tries++) {
        size_t slot = ((uintptr_t)function / 16 + tries) % SLOTS;
        outlined *occupant = __atomic_load_n(&task_functions[slot], __ATOMIC_ACQUIRE);
        if (!occupant && __atomic_compare_exchange_n(&task_functions[slot], &occupant, function, false,
                                                     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            occupant = function;
        if (occupant == function)
            return stand_ins[slot];
    }
    if (!__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED))
        WARN("only the first 256 task directives are measured; the others' time is in the barriers that run them");
    return function;
}

/* Older compilers pass fewer arguments, and then `flags` tells the library not to look at the rest. */
ENTRY void GOMP_task(outlined *function, void *data, void *copy, long size, long alignment, bool is_deferred,
                     unsigned flags, void **dependences, int priority, void *event)
{
    const struct libgomp *library = CALLERS_LIBRARY;
    __typeof__(GOMP_task) *real = REAL(library, GOMP_task);
    real(stand_in(library, function), data, copy, size, alignment, is_deferred, flags, dependences, priority, event);
}

#define TASKLOOP(name, type)                                                                                           \
    ENTRY void name(outlined *function, void *data, void *copy, long size, long alignment, unsigned flags,             \
                    unsigned long tasks, int priority, type start, type end, type stride)                              \
    {                                                                                                                  \
        const struct libgomp *library = CALLERS_LIBRARY;                                                               \
        __typeof__(name) *real = REAL(library, name);                                                                  \
        real(stand_in(library, function), data, copy, size, alignment, flags, tasks, priority, start, end, stride);    \
    }

TASKLOOP(GOMP_taskloop, long)
TASKLOOP(GOMP_taskloop_ull, unsigned long long)
