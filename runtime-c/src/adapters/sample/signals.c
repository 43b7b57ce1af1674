/* Keeps the signal deliverable, while the program sees the action and the mask that it has set itself. */
#include <sys/signalfd.h>

#include "adapters/sample/sampler.h"

__thread struct signal_view rsinst_signal_view;

static bool has_signal;
static struct sigaction program_action;

STAND_IN(int, sigaction, (int number, const struct sigaction *action, struct sigaction *previous));

bool rsinst_block_signal(bool is_blocked)
{
    const uint64_t bit = UINT64_C(1) << (SAMPLE_SIGNAL - 1);
    uint64_t before = 0;
    SYSTEM(rt_sigprocmask, is_blocked ? SIG_BLOCK : SIG_UNBLOCK, &bit, &before, sizeof bit);
    return before & bit;
}

bool rsinst_has_signal(void)
{
    return has_signal;
}

bool rsinst_program_handles_signal(void)
{
    return program_action.sa_handler != SIG_DFL && program_action.sa_handler != SIG_IGN;
}

/* Makes the signal pending again, and really blocks it until the program next changes the thread's mask or waits. */
static void keep_pending(siginfo_t *info, ucontext_t *context)
{
    sigaddset(&context->uc_sigmask, SAMPLE_SIGNAL);
    long process = SYSTEM(getpid);
    if (info->si_code == SI_TKILL)
        SYSTEM(rt_tgsigqueueinfo, process, SYSTEM(gettid), SAMPLE_SIGNAL, info);
    else if (SYSTEM(rt_sigqueueinfo, process, SAMPLE_SIGNAL, info) != 0)
        SYSTEM(kill, process, SAMPLE_SIGNAL);
}

static void pass_on(siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = program_action;
    if (action.sa_flags & SA_RESETHAND)
        program_action.sa_handler = SIG_DFL;
    /* The kernel's mask is the first word of libc's. */
    uint64_t mask = *(const uint64_t *)&context->uc_sigmask | *(const uint64_t *)&action.sa_mask;
    mask |= action.sa_flags & SA_NODEFER ? 0 : UINT64_C(1) << (SAMPLE_SIGNAL - 1);
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(SAMPLE_SIGNAL, info, context);
    else
        action.sa_handler(SAMPLE_SIGNAL);
}

static void handle(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (rsinst_is_sample(info)) {
        int saved = errno;
        rsinst_take_samples(info, context, rsinst_signal_view.held_for);
        errno = saved;
    } else if (rsinst_signal_view.is_blocked) {
        keep_pending(info, context);
    } else if (rsinst_program_handles_signal()) {
        pass_on(info, context);
    }
}

static void install(struct sigaction *previous)
{
    struct sigaction action = {.sa_sigaction = handle};
    action.sa_flags = SA_SIGINFO | SA_RESTART | (program_action.sa_flags & SA_ONSTACK);
    sigfillset(&action.sa_mask);
    /* A program may catch the overflow of its stack. */
    sigdelset(&action.sa_mask, SIGSEGV);
    sigdelset(&action.sa_mask, SIGBUS);
    NEXT(sigaction)(SAMPLE_SIGNAL, &action, previous);
}

void rsinst_take_signal(void)
{
    install(&program_action);
    install(NULL);
    has_signal = true;
}

/* The child of vfork shares these variables, but has actions of its own. */
static bool is_taken(int number)
{
    return number == SAMPLE_SIGNAL && has_signal && rsinst_is_own_process();
}

static void swap_action(const struct sigaction *action, struct sigaction *previous)
{
    struct sigaction before, after = action ? *action : (struct sigaction){0};
    struct guard guard = rsinst_guard_and_lock();
    before = program_action;
    if (action)
        program_action = after;
    rsinst_unguard(guard);
    if (action)
        install(NULL);
    if (previous)
        *previous = before;
}

int own_sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (!is_taken(number))
        return NEXT(sigaction)(number, action, previous);
    swap_action(action, previous);
    return 0;
}

static sighandler_t swap_handler(sighandler_t handler, unsigned flags)
{
    struct sigaction previous;
    swap_action(&(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags}, &previous);
    return previous.sa_handler;
}

STAND_IN(sighandler_t, signal, (int number, sighandler_t handler))
{
    return is_taken(number) ? swap_handler(handler, SA_RESTART) : NEXT(signal)(number, handler);
}

/* What `signal` stands for under a strict standard. */
STAND_IN(sighandler_t, __sysv_signal, (int number, sighandler_t handler))
{
    return is_taken(number) ? swap_handler(handler, SA_RESETHAND | SA_NODEFER) : NEXT(__sysv_signal)(number, handler);
}

static int change_mask(int (*next)(int, const sigset_t *, sigset_t *), int how, const sigset_t *set, sigset_t *previous)
{
    if (!has_signal)
        return next(how, set, previous);
    bool was_blocked = rsinst_signal_view.is_blocked;
    sigset_t real;
    if (set) {
        real = *set;
        bool is_named = sigismember(set, SAMPLE_SIGNAL);
        if (how == SIG_SETMASK || (is_named && (how == SIG_BLOCK || how == SIG_UNBLOCK)))
            rsinst_signal_view.is_blocked = is_named && how != SIG_UNBLOCK;
        if (how != SIG_UNBLOCK)
            sigdelset(&real, SAMPLE_SIGNAL);
    }
    int result = next(how, set ? &real : NULL, previous);
    if (result == 0 && previous && was_blocked)
        sigaddset(previous, SAMPLE_SIGNAL);
    return result;
}

STAND_IN(int, sigprocmask, (int how, const sigset_t *set, sigset_t *previous))
{
    return change_mask(NEXT(sigprocmask), how, set, previous);
}

STAND_IN(int, pthread_sigmask, (int how, const sigset_t *set, sigset_t *previous))
{
    return change_mask(NEXT(pthread_sigmask), how, set, previous);
}

STAND_IN(int, signalfd, (int file, const sigset_t *set, int flags))
{
    sigset_t real = *set;
    if (has_signal)
        sigdelset(&real, SAMPLE_SIGNAL);
    return NEXT(signalfd)(file, &real, flags);
}
