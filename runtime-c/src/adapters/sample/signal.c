/* The signal of the samples, and its handler. */
#include "adapters/sample/sampler.h"
#include "rsinst_process.h"

/* Elsewhere, the kernel brings the code to which a handler returns. */
#if defined(__x86_64__)
enum { HAS_RESTORER = 0x04000000 };
#else
enum { HAS_RESTORER = 0 };
#endif

bool rsinst_block_signal(bool is_blocked)
{
    const uint64_t bit = SAMPLE_SIGNAL_BIT;
    uint64_t before = 0;
    SYSTEM(rt_sigprocmask, is_blocked ? SIG_BLOCK : SIG_UNBLOCK, &bit, &before, sizeof bit);
    return before & bit;
}

void rsinst_raise_signal(void)
{
    siginfo_t info = {.si_signo = SAMPLE_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = rsinst_sampling->events;
    SYSTEM(rt_tgsigqueueinfo, SYSTEM(getpid), SYSTEM(gettid), SAMPLE_SIGNAL, &info);
}

static bool is_sample(const siginfo_t *info)
{
    uintptr_t offset = (uintptr_t)info->si_value.sival_ptr - (uintptr_t)rsinst_sampling->events;
    bool has_value = info->si_code == SI_TIMER || info->si_code == SI_QUEUE;
    return info->si_code == POLL_IN || (has_value && offset < sizeof rsinst_sampling->events);
}

static bool is_function(const struct action *action)
{
    return (uintptr_t)action->handler > (uintptr_t)SIG_IGN;
}

static void set_action(const struct action *action)
{
    SYSTEM(rt_sigaction, SAMPLE_SIGNAL, action, NULL, sizeof action->mask);
}

static void pass_on(siginfo_t *info, void *context)
{
    const struct action *action = &rsinst_sampling->library_action;
    if (is_function(action)) {
        action->handler(SAMPLE_SIGNAL, info, context);
    } else if (!action->handler) {
        set_action(action);
        SYSTEM(tgkill, SYSTEM(getpid), SYSTEM(gettid), SAMPLE_SIGNAL);
    }
}

struct interruption {
    struct sampler *sampler;
    const siginfo_t *info;
    ucontext_t *context;
};

static void work(void *argument)
{
    const struct interruption *it = argument;
    int saved = errno;
    /* The kernel sets the alternate stack from here. The return from any other handler may have taken ours away. */
    if (it->context->uc_stack.ss_flags & SS_DISABLE)
        it->context->uc_stack = rsinst_own_signal_stack(it->sampler);
    rsinst_take_samples(it->sampler, it->info, it->context);
    errno = saved;
}

/* It may start on an alternate stack of the program's. */
static void handle(int number, siginfo_t *info, void *context)
{
    (void)number;
    struct sampler *sampler = rsinst_own_sampler();
    if (!is_sample(info))
        pass_on(info, context);
    else if (sampler && sampler->is_running)
        rsinst_call_on_stack(&(struct interruption){sampler, info, context}, work, sampler);
}

/* Sets an action, and remembers what the C library had set. Only its handler blocks no other signal. */
static bool replace_action(struct action next)
{
    struct sampling *sampling = rsinst_sampling;
    struct action found;
    if (SYSTEM(rt_sigaction, SAMPLE_SIGNAL, NULL, &found, sizeof found.mask))
        return false;
    bool is_own = is_function(&found) && found.handler == sampling->own_action.handler;
    if (!is_own && is_function(&found) && found.mask)
        return false;
    if (!is_own)
        sampling->library_action = found;
    if (found.handler != next.handler)
        set_action(&next);
    sampling->own_action = next;
    return true;
}

static struct loan *loan;

bool rsinst_take_signal(void)
{
    struct relay *relay = &rsinst_sampling->signal_relay;
    struct action action = {.mask = UINT64_MAX, .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER};
    action.handler = (__typeof__(action.handler))rsinst_lend(relay, (void *)handle, &loan);
    if (action.handler && action.flags & HAS_RESTORER)
        action.restorer = (void (*)(void))rsinst_relay_restorer(relay);
    return action.handler && replace_action(action);
}

void rsinst_end_signal_loan(void)
{
    const struct action *action = &rsinst_sampling->library_action;
    rsinst_end_loan(loan, is_function(action) ? (void *)action->handler : NULL);
}

/* The timers go on, for the next copy. */
void rsinst_leave_signal(void)
{
    struct sampling *sampling = rsinst_sampling;
    replace_action(sampling->own_action);
    const struct action ignoring = {.handler = (__typeof__(ignoring.handler))(void *)SIG_IGN};
    set_action(is_function(&sampling->library_action) ? &sampling->library_action : &ignoring);
    sampling->own_action = (struct action){0};
}

void rsinst_secure_signal(void)
{
    if (is_function(&rsinst_sampling->library_action))
        return;
    struct guard guard = rsinst_guard_and_lock();
    if (rsinst_sampling->own_action.handler)
        replace_action(rsinst_sampling->own_action);
    rsinst_unguard(guard);
}
