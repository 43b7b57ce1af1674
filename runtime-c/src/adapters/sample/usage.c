/* Tells a thread's time in the kernel, and that off its processor, from the rest. */
#include <sys/resource.h>

#include "adapters/sample/sampler.h"
#include "rsinst_thread.h"

/* The kernel's numbers for the calling thread's clocks of all ticks, and of those in user mode. */
enum { CLOCK_OF_TICKS = -4, CLOCK_OF_USER_TICKS = -3 };

/* Reading two clocks in turn leaves differences below this. */
enum { NOISE = 20 * MICROSECOND };

static rsinst_site kernel_metric = RSINST_RECORD("metric", "double", "kernel_time", "sec");
static rsinst_site fault_metric = RSINST_RECORD("metric", "double", "page_fault_time", "sec");

struct usage rsinst_read_usage(void)
{
    struct rusage counts = {0};
    SYSTEM(getrusage, RUSAGE_THREAD, &counts);
    struct usage now = {.waits = counts.ru_nvcsw, .faults = counts.ru_minflt + counts.ru_majflt};
    now.in_user_mode = rsinst_nanoseconds(CLOCK_OF_USER_TICKS);
    now.in_kernel = rsinst_nanoseconds(CLOCK_OF_TICKS) - now.in_user_mode;
    now.processor = rsinst_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    now.wall = rsinst_nanoseconds(CLOCK_MONOTONIC);
    return now;
}

static void add_time(struct thread *thread, struct rsinst_node *node, rsinst_site *metric, int64_t nanoseconds)
{
    if (nanoseconds > NOISE)
        rsinst_thread_add_double(thread, node, metric, (double)nanoseconds / SECOND);
}

static bool follows_system_call(const ucontext_t *context)
{
#if defined(__x86_64__)
    /* The instruction leaves its return address there. */
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    enum { SVC_0 = 0xd4000001 };
    uint64_t before = context->uc_mcontext.pc - sizeof(uint32_t);
    return rsinst_is_readable(before) && *(const uint32_t *)rsinst_at(before) == SVC_0;
#else
    (void)context;
    return false;
#endif
}

/* Whether a sample shows if its instruction has just faulted. Perf's samples are never taken in the kernel. */
static bool can_see_faults(const struct sampler *sampler)
{
#if defined(__x86_64__)
    return !sampler->sources[rsinst_sampling->time_event].ring;
#else
    (void)sampler;
    return false;
#endif
}

static bool follows_fault(const ucontext_t *context)
{
#if defined(__x86_64__)
    /* The processor sets this flag for an instruction that is to be tried again. */
    enum { RESUME = 1 << 16 };
    return context->uc_mcontext.gregs[REG_EFL] & RESUME;
#else
    (void)context;
    return false;
#endif
}

/* The ticks say how much of the time was the kernel's, but several may lie between two samples. So that time waits for
 * a sample that can have found the kernel at work: after a system call, or while pages are faulted in. */
static void book_kernel(struct sampler *sampler, struct thread *thread, struct rsinst_node *node, struct usage now,
                        const ucontext_t *context)
{
    enum { LONGEST_WAIT = 50 * MILLISECOND };
    const struct usage *last = &sampler->usage;
    int64_t used = now.processor - last->processor, in_kernel = now.in_kernel - last->in_kernel;
    int64_t ticked = in_kernel + now.in_user_mode - last->in_user_mode;
    int64_t share = in_kernel > 0 && ticked > 0 ? (int64_t)((double)used * (double)in_kernel / (double)ticked) : 0;
    int64_t unplaced = sampler->unplaced_in_kernel + share, placed = unplaced < used ? unplaced : used;
    bool is_call = context && share > 0 && follows_system_call(context);
    bool is_fault = context && share > 0 && !is_call && now.faults != last->faults;
    bool is_sure = is_call;
    if (is_fault && can_see_faults(sampler))
        is_sure = is_fault = follows_fault(context);
    if (is_sure && unplaced > -LONGEST_WAIT)
        placed = used;
    else if (placed < 0 || !(is_fault || unplaced > LONGEST_WAIT || !context))
        placed = 0;
    sampler->unplaced_in_kernel = unplaced - placed;
    add_time(thread, node, &kernel_metric, placed);
    if (is_fault)
        add_time(thread, node, &fault_metric, placed);
}

static int64_t time_off(const struct sampler *sampler, struct usage now)
{
    return now.wall - sampler->usage.wall - (now.processor - sampler->usage.processor);
}

void rsinst_book_usage(struct sampler *sampler, struct thread *thread, struct rsinst_node *node, struct usage now,
                       const ucontext_t *context)
{
    book_kernel(sampler, thread, node, now, context);
    rsinst_book_move(sampler, thread, now.processor - sampler->usage.processor,
                     now.waits == sampler->usage.waits ? time_off(sampler, now) : 0);
    /* A thread loses its processor wherever it runs, and so wherever samples find it. Where it has waited is unknown.
     */
    enum time_kind kind = rsinst_sampling->time_kind;
    bool is_known = kind == TIME_REAL || (kind == TIME_WALL && now.waits == sampler->usage.waits);
    add_time(thread, is_known && context ? node : NULL, &rsinst_sampling->off_metric, time_off(sampler, now));
    sampler->usage = now;
}

void rsinst_book_wait(struct sampler *sampler, struct thread *thread, struct rsinst_node *node, struct usage now)
{
    int64_t off = time_off(sampler, now), length = (int64_t)(rsinst_seconds(sampler->waited_for) * SECOND);
    off = length < off ? length : off;
    if (off > NOISE) {
        add_time(thread, node, &rsinst_sampling->off_metric, off);
        sampler->usage.wall += off;
    }
}
