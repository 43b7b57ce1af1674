/* Books samples on call paths.
 *
 * In a shared library, the first use of a thread's variable after a dlopen may call malloc. So the handler uses none.
 */
#include "adapters/sample/sampler.h"
#include "rsinst_call_tree.h"
#include "rsinst_stack.h"
#include "rsinst_trace.h"

static rsinst_site dropped_metric = RSINST_RECORD("metric", "uint64", "samples_dropped", "occ");
static rsinst_site beside_device_metric = RSINST_RECORD("metric", "uint64", "samples_beside_device", "occ");

void rsinst_forget_amounts(struct sampler *sampler)
{
    const struct sampling *sampling = rsinst_sampling;
    sampler->epoch = __atomic_load_n(&sampling->epoch, __ATOMIC_RELAXED);
    sampler->usage = rsinst_read_usage();
    for (unsigned i = 0; i < sampling->count; i++) {
        sampler->sources[i].booked = rsinst_read_source(&sampler->sources[i], &sampling->events[i]);
        sampler->sources[i].first_node = sampler->sources[i].last_node = NULL;
    }
}

static bool is_recording(const struct sampler *sampler)
{
    unsigned epoch = __atomic_load_n(&rsinst_sampling->epoch, __ATOMIC_RELAXED);
    return epoch % 2 && sampler->epoch == epoch && !rsinst_is_paused();
}

/* Gives a node all that the source has counted since it was last booked, in as many parts as there were samples. */
static void book(struct sampler *sampler, struct thread *thread, unsigned index, struct rsinst_node *node,
                 unsigned samples)
{
    struct source *source = &sampler->sources[index];
    struct event *event = &rsinst_sampling->events[index];
    rsinst_site *metric = samples ? &event->metric : &event->rest_metric;
    uint64_t amount = rsinst_read_source(source, event) - source->booked;
    source->booked += amount;
    source->first_node = source->last_node ? source->first_node : node;
    source->last_node = node;
    for (unsigned left = samples ? samples : 1; *metric && left > 0; left--) {
        uint64_t part = amount / left;
        amount -= part;
        if (event->is_time)
            rsinst_thread_add_double(thread, node, metric, (double)part / SECOND);
        else
            rsinst_thread_add_uint64(thread, node, metric, part);
    }
}

static bool is_parallel(const struct thread *thread)
{
    for (const struct rsinst_node *node = thread->current; node->depth > 0; node = node->link.parent)
        if (node->role == NODE_PARALLEL || node->role == NODE_WORKER)
            return true;
    return thread->record->omp_thread > 0;
}

/* Every program has moments outside its regions, and libraries have threads that do next to nothing. They are left out
 * of a run that is made for its probes, until they come to matter. */
static bool matters_outside(const struct sampler *sampler, struct usage now)
{
    enum { LEAST = 20 * MILLISECOND, PERCENT = 1, LEAST_OF_SERVICE = 50 * MILLISECOND, PERCENT_OF_SERVICE = 5 };
    struct sampling *sampling = rsinst_sampling;
    int64_t percent = (now.wall - sampling->start) / 100, used = now.processor - sampler->usage.processor;
    if (sampling->is_asked_for)
        return true;
    if (sampler->is_service)
        return now.processor > LEAST_OF_SERVICE + PERCENT_OF_SERVICE * percent;
    return __atomic_add_fetch(&sampling->time_outside, used, __ATOMIC_RELAXED) > LEAST + PERCENT * percent;
}

/* The samples that the thread has missed because the signal did not reach the handler. Its time meanwhile may have been
 * spent anywhere. */
static uint64_t missed_samples(const struct sampler *sampler, struct usage now)
{
    enum { PERIODS = 4, LEAST = 100 * MILLISECOND };
    int64_t period = (int64_t)rsinst_sampling->events[rsinst_sampling->time_event].period;
    int64_t passed = now.in_user_mode - sampler->usage.in_user_mode;
    return passed > LEAST + PERIODS * period ? (uint64_t)(passed / period) : 0;
}

/* Walking a very deep stack may take longer than a period. So that the program still gets on, walks may use half of
 * the time, with some credit for the slow first ones. The amount of a dropped sample goes to the next. */
static struct rsinst_node *find_node(struct sampler *sampler, struct thread *thread, const ucontext_t *context,
                                     int64_t start)
{
    enum { CREDIT = 50 * MILLISECOND };
    if (sampler->spent_until > start + CREDIT)
        return NULL;
    /* A recursion may show a new path to each sample, and the profile must not grow with the run's length. */
    uint32_t most_frames = rsinst_sampling->is_asked_for ? 1 << 18 : 1 << 15;
    struct rsinst_node *node = rsinst_node_of_context(thread, context, most_frames);
    if (node && sampler->waited_in && rsinst_sampling->time_kind == TIME_REAL)
        node = rsinst_node_of_callee(thread, node, sampler->waited_in);
    int64_t cost = rsinst_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start;
    sampler->spent_until = (sampler->spent_until > start ? sampler->spent_until : start) + 2 * cost;
    return node;
}

static void retry_regions(int64_t now)
{
    enum { REST = 100 * MILLISECOND };
    int64_t next = __atomic_load_n(&rsinst_sampling->next_retry, __ATOMIC_RELAXED);
    if (now > next && __atomic_compare_exchange_n(&rsinst_sampling->next_retry, &next, now + REST, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        rsinst_retry_stopped_regions();
}

struct samples {
    unsigned due[MOST_EVENTS];
    uint64_t total;
    uint64_t lost;
    struct usage now;
    bool is_wanted; /* in the report */
};

static void place(struct sampler *sampler, struct thread *thread, const ucontext_t *context, struct samples *samples)
{
    struct sampling *sampling = rsinst_sampling;
    rsinst_describe_sampling(sampling);
    uint64_t missed = missed_samples(sampler, samples->now);
    bool is_counted = samples->is_wanted && !missed, has_place = is_counted && !rsinst_is_idle(thread);
    struct rsinst_node *node = has_place ? find_node(sampler, thread, context, samples->now.processor) : NULL;
    uint64_t lost = samples->lost + missed + (has_place && !node ? samples->total : 0);
    if (lost)
        rsinst_thread_add_uint64(thread, NULL, &dropped_metric, lost);
    if (has_place && !node)
        return;
    if (node && samples->total && __atomic_load_n(rsinst_busy_devices(), __ATOMIC_RELAXED))
        rsinst_thread_add_uint64(thread, node, &beside_device_metric, samples->total);
    if (node && sampler->waited_for && sampling->time_kind == TIME_WALL)
        rsinst_book_wait(sampler, thread, node, samples->now);
    for (unsigned i = 0; i < sampling->count; i++)
        if (samples->due[i] || missed)
            book(sampler, thread, i, node, is_counted ? samples->due[i] : 0);
    if (samples->due[sampling->time_event] || missed)
        rsinst_book_usage(sampler, thread, node, samples->now, context);
#ifndef RSINST_SHARED
    if (sampling->is_asked_for && samples->total)
        rsinst_trace_sample(node);
#endif
}

void rsinst_take_samples(struct sampler *sampler, const siginfo_t *signal, const ucontext_t *context)
{
    const struct sampling *sampling = rsinst_sampling;
    struct samples samples = {0};
    for (unsigned i = 0; i < sampling->count; i++) {
        samples.due[i] = rsinst_due_samples(&sampler->sources[i], &sampling->events[i], signal, &samples.lost);
        samples.total += samples.due[i];
    }
    if (samples.total == 0 && !sampler->waited_for)
        return;
    samples.now = rsinst_read_usage();
    retry_regions(samples.now.wall);
    bool records = is_recording(sampler);
    struct thread *thread = records ? rsinst_thread_by_key() : NULL;
    samples.is_wanted = records && ((thread && thread->current->depth > 0) || matters_outside(sampler, samples.now));
#ifndef RSINST_SHARED
    thread = !thread && samples.is_wanted ? rsinst_thread() : thread;
#endif
    if (!thread || (sampling->is_serial_only && is_parallel(thread))) {
        rsinst_forget_amounts(sampler);
        return;
    }
    thread->is_interrupted = true;
    place(sampler, thread, context, &samples);
    thread->is_interrupted = false;
    thread->last_interruption = rsinst_now();
}

/* Where the time after a thread's last sample belongs, or null. */
static struct rsinst_node *node_of_rest(const struct sampler *sampler, const struct source *timer)
{
    /* In a thread that took over a period, the first sample stood for less than one. If the last got the rest as well,
     * short threads would seem to work most at their end. */
    if (timer->last_node)
        return timer->time_left ? timer->first_node : timer->last_node;
    const struct sampling *sampling = rsinst_sampling;
    if (!sampler->routine || !sampling->is_preloaded || sampling->is_serial_only || rsinst_known_thread())
        return NULL;
    struct thread *thread = rsinst_thread();
    return thread ? rsinst_node_of_callee(thread, &thread->root, (uintptr_t)sampler->routine) : NULL;
}

static void book_rest(struct sampler *sampler)
{
    enum { NEGLIGIBLE = 200 * MICROSECOND, BRIEF = 2 * MILLISECOND };
    struct sampling *sampling = rsinst_sampling;
    struct usage now = rsinst_read_usage();
    struct source *timer = &sampler->sources[sampling->time_event];
    bool has_run = rsinst_read_source(timer, &sampling->events[sampling->time_event]) - timer->booked >= NEGLIGIBLE;
    uint64_t missed = missed_samples(sampler, now);
    struct rsinst_node *node = missed || !has_run ? NULL : node_of_rest(sampler, timer);
    struct thread *thread = rsinst_known_thread();
    if (!thread || (!node && now.wall - sampler->usage.wall < BRIEF))
        return;
    rsinst_describe_sampling(sampling);
    if (missed)
        rsinst_thread_add_uint64(thread, NULL, &dropped_metric, missed);
    for (unsigned i = 0; i < sampling->count; i++)
        if (sampling->events[i].is_time)
            book(sampler, thread, i, node, 0);
    rsinst_book_usage(sampler, thread, node, now, NULL);
}

void rsinst_book_rest(struct sampler *sampler)
{
    if (!sampler->is_running || !is_recording(sampler))
        return;
    struct floating_point program = rsinst_set_floating_point_aside();
    book_rest(sampler);
    rsinst_restore_floating_point(program);
}
