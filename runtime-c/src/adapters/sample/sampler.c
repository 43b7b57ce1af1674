/* Books samples on call paths, and starts and ends the sampling of processes and threads. */
#include "adapters/sample/sampler.h"

#include "rsinst_call_tree.h"
#include "rsinst_stack.h"
#include "rsinst_trace.h"

struct sampler {
    bool is_running;
    unsigned epoch;
    uint64_t start_routine;
    int64_t spent_until; /* the processor time that pays for the walks so far */
    struct source sources[MOST_EVENTS];
};

static __thread struct sampler sampler;

/* Odd while samples are recorded. What passed in an earlier epoch is not booked. */
static unsigned epoch;
static pthread_key_t end_key;

static rsinst_site dropped_metric = RSINST_RECORD("metric", "uint64", "samples_dropped", "occ");

static void forget_amounts(void)
{
    sampler.epoch = __atomic_load_n(&epoch, __ATOMIC_RELAXED);
    for (unsigned i = 0; i < rsinst_sampling.count; i++) {
        sampler.sources[i].booked = rsinst_read_source(&sampler.sources[i], &rsinst_sampling.events[i]);
        sampler.sources[i].last_node = NULL;
    }
}

static bool is_recording(void)
{
    return sampler.epoch % 2 && sampler.epoch == __atomic_load_n(&epoch, __ATOMIC_RELAXED) && !rsinst_is_paused();
}

/* Gives a node all that the source has counted since it was last booked, in as many parts as there were samples. */
static void book(unsigned index, struct rsinst_node *node, unsigned samples)
{
    struct source *source = &sampler.sources[index];
    struct event *event = &rsinst_sampling.events[index];
    rsinst_site *metric = samples ? &event->metric : &event->rest_metric;
    uint64_t amount = rsinst_read_source(source, event) - source->booked;
    source->booked += amount;
    source->last_node = node;
    for (unsigned left = samples ? samples : 1; *metric && left > 0; left--) {
        uint64_t part = amount / left;
        amount -= part;
        if (event->is_time)
            rsinst_add_double(node, metric, (double)part * 1e-9);
        else
            rsinst_add_uint64(node, metric, part);
    }
}

static bool is_parallel(const struct thread *thread)
{
    for (const struct rsinst_node *node = thread->current; node->depth > 0; node = node->link.parent)
        if (node->role == NODE_PARALLEL || node->role == NODE_WORKER)
            return true;
    return thread->record->omp_thread > 0;
}

/* Walking a very deep stack may take longer than a period. So that the program still gets on, walks may use half of
 * the time, with some credit for the slow first ones. The amount of a dropped sample goes to the next. */
static struct rsinst_node *find_node(struct thread *thread, const ucontext_t *context, uint64_t callee)
{
    enum { CREDIT = 50000000 };
    int64_t start = rsinst_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    if (sampler.spent_until > start + CREDIT)
        return NULL;
    struct rsinst_node *node = rsinst_node_of_context(thread, context);
    node = node && callee ? rsinst_node_of_callee(thread, node, callee) : node;
    int64_t cost = rsinst_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start;
    sampler.spent_until = (sampler.spent_until > start ? sampler.spent_until : start) + 2 * cost;
    return node;
}

void rsinst_take_samples(const siginfo_t *signal, const ucontext_t *context, uint64_t callee)
{
    if (!sampler.is_running)
        return;
    unsigned due[MOST_EVENTS] = {0};
    uint64_t total = 0, lost = 0;
    for (unsigned i = 0; i < rsinst_sampling.count; i++)
        total += due[i] = rsinst_due_samples(&sampler.sources[i], &rsinst_sampling.events[i], signal, &lost);
    if (total == 0)
        return;
    struct thread *thread = is_recording() ? rsinst_thread() : NULL;
    if (!thread || (rsinst_sampling.is_serial_only && is_parallel(thread))) {
        forget_amounts();
        return;
    }
    bool is_placed = !rsinst_is_idle(thread);
    struct rsinst_node *node = is_placed ? find_node(thread, context, callee) : NULL;
    lost += is_placed && !node ? total : 0;
    for (unsigned i = 0; i < rsinst_sampling.count; i++)
        if (due[i] && (node || !is_placed))
            book(i, node, due[i]);
    rsinst_trace_sample(node);
    if (lost)
        rsinst_add_uint64(NULL, &dropped_metric, lost);
}

/* Books the time since the last sample where that was; without a sample, on the function that the thread began in. */
static void book_rest(void)
{
    enum { NEGLIGIBLE = 200000 }; /* nanoseconds */
    for (unsigned i = 0; sampler.is_running && is_recording() && i < rsinst_sampling.count; i++) {
        struct source *source = &sampler.sources[i];
        const struct event *event = &rsinst_sampling.events[i];
        if (!event->is_time || rsinst_read_source(source, event) - source->booked < NEGLIGIBLE)
            continue;
        struct rsinst_node *node = source->last_node;
        if (!node && sampler.start_routine && !rsinst_sampling.is_serial_only && !rsinst_known_thread()) {
            struct thread *thread = rsinst_thread();
            node = thread ? rsinst_node_of_callee(thread, &thread->root, sampler.start_routine) : NULL;
        }
        if (node)
            book(i, node, 0);
    }
}

static void end_thread(void *unused)
{
    (void)unused;
    int saved = errno;
    bool was_blocked = rsinst_block_signal(true);
    book_rest();
    sampler.is_running = false;
    for (unsigned i = 0; i < rsinst_sampling.count; i++)
        rsinst_close_source(&sampler.sources[i]);
    rsinst_block_signal(was_blocked);
    errno = saved;
}

void rsinst_sample_thread(uint64_t start_routine)
{
    rsinst_signal_view.is_blocked |= rsinst_block_signal(true);
    sampler = (struct sampler){.start_routine = start_routine, .epoch = __atomic_load_n(&epoch, __ATOMIC_RELAXED)};
    pthread_setspecific(end_key, &sampler);
    for (unsigned i = 0; i < rsinst_sampling.count; i++)
        rsinst_open_source(&sampler.sources[i], &rsinst_sampling.events[i]);
    sampler.is_running = true;
    rsinst_block_signal(false);
}

/* A child inherits no source. It gets its image with its first sample, so most that only call exec get none. */
static void after_fork_in_child(void)
{
    int saved = errno;
    if (rsinst_phase() != PHASE_OFF)
        rsinst_sample_thread(0);
    errno = saved;
}

bool rsinst_sampler_start(void)
{
    /* The first call comes from a constructor, before there is a second thread. */
    static bool has_tried;
    if (!has_tried) {
        has_tried = true;
        rsinst_look_up_all();
        if (!rsinst_measuring() || !rsinst_thread() || !rsinst_stacks() || pthread_key_create(&end_key, end_thread))
            return false;
        rsinst_read_events();
        epoch = !rsinst_sampling.is_delayed;
        rsinst_take_signal();
        pthread_atfork(NULL, NULL, after_fork_in_child);
        rsinst_sample_thread(0);
    }
    return rsinst_has_signal();
}

__attribute__((constructor(104))) static void start(void)
{
    int saved = errno;
    rsinst_sampler_start();
    errno = saved;
}

__attribute__((destructor(104))) static void finish(void)
{
    if (!rsinst_has_signal() || !rsinst_is_own_process())
        return;
    end_thread(NULL);
    if (__atomic_load_n(&epoch, __ATOMIC_RELAXED) == 0 && !rsinst_is_child())
        rsinst_note("warning", "sampling was delayed, and the program never called hpctoolkit_sampling_start");
}

static void switch_sampling(bool is_on)
{
    if (!rsinst_sampler_start())
        return;
    bool was_blocked = rsinst_block_signal(true);
    unsigned last = __atomic_load_n(&epoch, __ATOMIC_RELAXED);
    if (last % 2 != is_on) {
        book_rest();
        __atomic_compare_exchange_n(&epoch, &last, last + 1, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
        forget_amounts();
    }
    rsinst_block_signal(was_blocked);
}

/* The calls of HPCToolkit, for C and in the spellings of Fortran compilers. */
#define DEFINE_SWITCHES(suffix)                                                                                        \
    EXPORTED void hpctoolkit_sampling_start##suffix(void)                                                              \
    {                                                                                                                  \
        switch_sampling(true);                                                                                         \
    }                                                                                                                  \
    EXPORTED void hpctoolkit_sampling_stop##suffix(void)                                                               \
    {                                                                                                                  \
        switch_sampling(false);                                                                                        \
    }                                                                                                                  \
    EXPORTED int hpctoolkit_sampling_is_active##suffix(void)                                                           \
    {                                                                                                                  \
        return (int)(__atomic_load_n(&epoch, __ATOMIC_RELAXED) % 2);                                                   \
    }

DEFINE_SWITCHES()
DEFINE_SWITCHES(_)
DEFINE_SWITCHES(__)
