/* Starts and ends the sampling of threads. */
#include "adapters/device/directive.h"
#include "adapters/sample/sampler.h"
#include "rsinst_process.h"
#include "rsinst_records.h"
#include "rsinst_thread.h"

static struct sampler *new_sampler(void)
{
    struct guard guard = rsinst_guard_and_lock();
    struct sampler *sampler = rsinst_sampling->unused;
    if (sampler)
        rsinst_sampling->unused = sampler->next_unused;
    rsinst_unguard(guard);
    if (sampler) {
        /* If each thread began a new period, no sample would find the first milliseconds of short ones. */
        uint64_t time_left = sampler->sources[rsinst_sampling->time_event].time_left;
        *sampler = (struct sampler){.own_stack = sampler->own_stack};
        sampler->sources[rsinst_sampling->time_event].time_left = time_left;
        return sampler;
    }
    char *memory = rsinst_map(SAMPLER_MAPPING, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (!memory)
        return NULL;
    /* A page that is read before it is written faults twice. */
    sampler = (struct sampler *)(void *)(memory + SAMPLER_MAPPING) - 1;
    sampler->is_running = false;
    return sampler;
}

static void discard(struct sampler *sampler)
{
    struct guard guard = rsinst_guard_and_lock();
    sampler->next_unused = rsinst_sampling->unused;
    IN_ORDER();
    rsinst_sampling->unused = sampler;
    rsinst_unguard(guard);
}

/* The threads that a device's driver starts do the device's work, which has a time of its own. */
static bool makes_drivers_thread(void)
{
    return (IS_IN("opencl", "wrapper") || IS_IN("cuda", "wrapper")) && !rsinst_setting(SETTING_EVENTS);
}

struct sampler *rsinst_before_new_thread(void *routine, void *argument)
{
    struct sampler *sampler = rsinst_sampler_start() && !makes_drivers_thread() ? new_sampler() : NULL;
    if (sampler) {
        const struct sampler *maker = rsinst_own_sampler();
        const struct rsinst_node *call = rsinst_current();
        bool is_in_library = call && (call->role == NODE_MPI || call->role == NODE_LIBRARY);
        sampler->is_service = is_in_library || (maker && maker->is_service);
        sampler->routine = routine;
        sampler->argument = argument;
    }
    return sampler;
}

void rsinst_after_new_thread(struct sampler *unused)
{
    if (unused)
        discard(unused);
    if (rsinst_sampling)
        rsinst_secure_signal();
}

static long open_sources(struct sampler *sampler)
{
    static bool has_warned;
    const struct sampling *sampling = rsinst_sampling;
    long time_error = 0;
    for (unsigned i = 0; i < sampling->count; i++) {
        long error = rsinst_open_source(&sampler->sources[i], &sampling->events[i]);
        time_error = i == sampling->time_event ? error : time_error;
        /* Whoever starts the first thread says that there are no samples at all. */
        bool is_told = i == sampling->time_event && sampling->pid == 0;
        if (!error || is_told || __atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED))
            continue;
        if (sampling->is_asked_for)
            WARN("cannot sample ", sampling->events[i].name, " on some threads: ", rsinst_perf_error_text(error));
        else
            rsinst_note("warning", "some threads took no samples, since a limit of locked memory or of pending signals "
                                   "was reached; raise `ulimit -l` or `ulimit -i`");
    }
    sampler->is_main = SYSTEM(gettid) == SYSTEM(getpid);
    sampler->spent_until = sampler->unplaced_in_kernel = 0;
    rsinst_forget_amounts(sampler);
    IN_ORDER();
    sampler->is_running = true;
    return time_error;
}

long rsinst_run_sampler(struct sampler *sampler)
{
    /* The stand-ins of the program and of the launcher may both have made one. */
    struct sampler *running = rsinst_own_sampler();
    if (running) {
        running->routine = sampler->routine;
        discard(sampler);
        return 0;
    }
    int saved = errno;
    struct guard guard = rsinst_guard();
    rsinst_make_room_for_keys();
    pthread_setspecific(rsinst_sampling->key, sampler);
    pthread_setspecific(rsinst_sampling->end_key, sampler);
    rsinst_secure_signal();
    rsinst_set_signal_stack(sampler, false);
    long error = open_sources(sampler);
    guard.signals &= ~SAMPLE_SIGNAL_BIT;
    rsinst_unguard(guard);
    errno = saved;
    return error;
}

long rsinst_sample_this_thread(void)
{
    if (rsinst_own_sampler())
        return 0;
    struct sampler *sampler = new_sampler();
    return sampler ? rsinst_run_sampler(sampler) : -ENOMEM;
}

void rsinst_stop_sampler(struct sampler *sampler)
{
    int saved = errno;
    bool was_blocked = rsinst_block_signal(true);
    rsinst_book_rest(sampler);
    sampler->is_running = false;
    for (unsigned i = 0; i < rsinst_sampling->count; i++)
        rsinst_close_source(&sampler->sources[i]);
    rsinst_block_signal(was_blocked);
    errno = saved;
}

void rsinst_end_sampler(struct sampler *sampler)
{
    rsinst_stop_sampler(sampler);
    pthread_setspecific(rsinst_sampling->key, NULL);
    pthread_setspecific(rsinst_sampling->end_key, NULL);
    rsinst_unset_signal_stack(sampler);
    discard(sampler);
}

/* The destructors of the program's keys may come later. Setting ours again puts the end off until the next round. */
void rsinst_end_sampled_thread(void *value)
{
    struct sampler *sampler = value;
    if (sampler->is_ending || !rsinst_has_own_signal_stack(sampler)) {
        rsinst_end_sampler(sampler);
        return;
    }
    sampler->is_ending = true;
    pthread_setspecific(rsinst_sampling->key, sampler);
    struct guard guard = rsinst_guard_and_lock();
    bool comes_again = rsinst_sampling->own_action.handler;
    if (comes_again)
        pthread_setspecific(rsinst_sampling->end_key, sampler);
    rsinst_unguard(guard);
    if (!comes_again)
        rsinst_end_sampler(sampler);
}

/* A child inherits no source. It gets its image with its first sample, so most that only call exec get none. */
void rsinst_sample_forked_child(void)
{
    struct sampling *sampling = rsinst_sampling;
    int pid = (int)SYSTEM(getpid);
    if (sampling->pid == pid || rsinst_phase() == PHASE_OFF)
        return;
    sampling->pid = pid;
    sampling->time_outside = 0;
    struct sampler *sampler = rsinst_own_sampler();
    if (!sampler) {
        rsinst_sample_this_thread();
    } else {
        sampler->is_running = sampler->is_service = false;
        sampler->routine = NULL;
        IN_ORDER();
        open_sources(sampler);
    }
    sampling->start = rsinst_nanoseconds(CLOCK_MONOTONIC);
}
