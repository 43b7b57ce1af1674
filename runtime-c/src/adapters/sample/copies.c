/* Starts the sampler in each copy of the runtime, and sees that one which is loaded lends its handler. */
#include "adapters/sample/sampler.h"
#include "rsinst_regions.h"
#include "rsinst_stack.h"
#include "rsinst_thread.h"

/* The first in the list is at work. */
struct lender {
    struct lender *next;
    bool (*take_over)(void);
    bool stays_loaded;
};

struct sampling *rsinst_sampling;

static struct loan *end_loan;

static bool take_over(void)
{
    void *end = rsinst_lend(&rsinst_sampling->end_relay, (void *)rsinst_end_sampled_thread, &end_loan);
    struct sampler *sampler = rsinst_own_sampler();
    if (!end || !rsinst_take_signal() || pthread_key_create(&rsinst_sampling->end_key, (void (*)(void *))end))
        return false;
    pthread_setspecific(rsinst_sampling->end_key, sampler);
    return true;
}

static struct lender this_copy = {.take_over = take_over, .stays_loaded = STAYS_LOADED};

static bool offer_handler(struct sampling *sampling)
{
    struct lender *first = sampling->lenders;
    if (first && (first->stays_loaded || !STAYS_LOADED)) {
        this_copy.next = first->next;
        first->next = &this_copy;
        return true;
    }
    pthread_key_t last_key = sampling->end_key;
    if (!take_over())
        return false;
    if (first)
        pthread_key_delete(last_key);
    else if (sampling->pid)
        sampling->epoch += 2;
    this_copy.next = first;
    sampling->lenders = &this_copy;
    return true;
}

static void watch_node(struct thread *thread, struct rsinst_node *node)
{
    /* An ending thread may have no round of destructors left in which to stop a sampler. */
    if (!thread->record->end_tick)
        rsinst_sample_this_thread();
    rsinst_secure_signal();
    rsinst_describe_sampling(rsinst_sampling);
    rsinst_note_entry(thread, node);
}

/* The caller holds the lock. */
static void withdraw_handler(struct sampling *sampling)
{
    bool is_at_work = sampling->lenders == &this_copy;
    for (struct lender **link = &sampling->lenders; *link; link = &(*link)->next) {
        if (*link == &this_copy) {
            *link = this_copy.next;
            break;
        }
    }
    if (!is_at_work)
        return;
    pthread_key_t last_key = sampling->end_key;
    sampling->end_key = sampling->key;
    pthread_key_delete(last_key);
    if (!sampling->lenders || !sampling->lenders->take_over())
        rsinst_leave_signal();
}

static void explain_refusal(const struct sampling *sampling, long error)
{
    const char *cause = rsinst_perf_error_text(error);
    const struct event *event = &sampling->events[sampling->time_event];
    if (sampling->is_asked_for)
        WARN("cannot sample ", event->name, ": ", cause);
    else if (sampling->are_timers_safe)
        rsinst_note("warning", "no samples were taken, since the kernel refused a timer; see `ulimit -i`");
    else
        rsinst_note("warning", "no samples were taken: perf is forbidden, and this kernel's timers could interrupt the "
                               "program's calls. Have kernel.perf_event_paranoid set to 2, or use `rsinst run`");
}

/* The first copy's work. The caller holds the lock. */
static bool start_process(struct sampling *sampling)
{
    sampling->are_timers_safe = rsinst_are_timers_safe();
    sampling->start = rsinst_nanoseconds(CLOCK_MONOTONIC);
    if (pthread_key_create(&sampling->key, NULL))
        return false;
    sampling->end_key = sampling->key;
    if (!offer_handler(sampling))
        return false;
    long error = rsinst_sample_this_thread();
    if (error) {
        explain_refusal(sampling, error);
        struct sampler *sampler = rsinst_own_sampler();
        if (sampler)
            rsinst_end_sampler(sampler);
        withdraw_handler(sampling);
        return false;
    }
    sampling->pid = (int)SYSTEM(getpid);
    rsinst_describe_sampling(sampling);
    rsinst_allow_stopping_regions();
    return true;
}

static void start_copy(void)
{
    struct sampling *sampling = rsinst_measuring() ? rsinst_shared("sampling", sizeof *sampling) : NULL;
    if (!sampling)
        return;
    bool is_first = !__atomic_exchange_n(&sampling->has_started, true, __ATOMIC_RELAXED);
    if (is_first)
        rsinst_read_events(sampling);
    if (sampling->count == 0 || !rsinst_start_walking())
        return;
    struct guard guard = rsinst_guard_and_lock();
    rsinst_sampling = sampling;
    if (is_first ? !start_process(sampling) : !sampling->pid || !offer_handler(sampling))
        rsinst_sampling = NULL;
    else
        guard.signals &= ~SAMPLE_SIGNAL_BIT;
    rsinst_unguard(guard);
    if (!rsinst_sampling)
        return;
    rsinst_watch_forked_children(rsinst_sample_forked_child);
    /* With no copy loaded, no handler has seen a fork. */
    rsinst_sample_forked_child();
    rsinst_watch_new_nodes(watch_node, STAYS_LOADED);
    if (sampling->is_preloaded)
        rsinst_thread();
}

bool rsinst_sampler_start(void)
{
    /* The first call comes from a constructor, before the module can have started a thread. */
    static bool has_tried;
    if (!has_tried) {
        has_tried = true;
        int saved = errno;
        start_copy();
        errno = saved;
    }
    return rsinst_sampling && rsinst_phase() != PHASE_OFF;
}

static void finish_process(void *unused, int status)
{
    (void)unused, (void)status;
    /* The child of a destructor has the parent's sampler, and not its timers. */
    if (rsinst_sampling->pid != SYSTEM(getpid))
        return;
    struct sampler *sampler = rsinst_own_sampler();
    if (sampler)
        rsinst_stop_sampler(sampler);
    if (rsinst_sampling->lenders == &this_copy && rsinst_sampling->epoch == 0 && !rsinst_is_child())
        rsinst_note("warning", "sampling was delayed, and the program never called hpctoolkit_sampling_start");
}

void rsinst_sampler_finish(void)
{
    struct sampling *sampling = rsinst_sampling;
    if (!sampling || !rsinst_is_own_process())
        return;
    struct sampler *sampler = rsinst_own_sampler();
    if (STAYS_LOADED) {
        if (!sampler || !rsinst_has_own_signal_stack(sampler) || !rsinst_after_destructors(finish_process))
            finish_process(NULL, 0);
        return;
    }
    if (sampler && sampling->lenders == &this_copy && sampler->is_ending) {
        /* Its key is about to go, and with it the next round. */
        rsinst_end_sampler(sampler);
    } else if (sampler && sampling->lenders == &this_copy) {
        bool was_blocked = rsinst_block_signal(true);
        rsinst_book_rest(sampler);
        rsinst_block_signal(was_blocked);
    }
    struct guard guard = rsinst_guard_and_lock();
    withdraw_handler(sampling);
    rsinst_unguard(guard);
    rsinst_end_signal_loan();
    rsinst_end_loan(end_loan, NULL);
}
