/* Catches the touch of a guard page.
 *
 * Fortran's library and MPI set handlers for SIGSEGV of their own. This one stays in front, and then hands over. */
#include <signal.h>

#include "heap.h"
#include "rsinst_stack.h"

/* What the program believes SIGSEGV to do. */
static struct sigaction programs_action;
static bool is_catching;

STAND_IN(int, sigaction, (int number, const struct sigaction *action, struct sigaction *previous));

static void hand_over(int number, siginfo_t *details, void *context)
{
    struct sigaction action = programs_action;
    if (action.sa_flags & SA_RESETHAND)
        programs_action.sa_handler = SIG_DFL;
    bool was_sent = details->si_code <= 0;
    if (action.sa_handler == SIG_IGN && was_sent)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        /* The instruction runs again, and ends the program as it would have. */
        NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        if (was_sent)
            SYSTEM(tgkill, SYSTEM(getpid), SYSTEM(gettid), number);
    } else if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(number, details, context);
    } else {
        action.sa_handler(number);
    }
}

static void on_fault(int number, siginfo_t *details, void *context)
{
    const struct guarded *block = details->si_code > 0 ? rsinst_block_guarded_by(details->si_addr) : NULL;
    if (block) {
        struct thread *thread = rsinst_thread();
        const struct rsinst_node *node = thread ? rsinst_node_of_context(thread, context, UINT32_MAX) : NULL;
        rsinst_record_overrun(block, node, (size_t)((char *)details->si_addr - block->address), OVERRUN_FAULTED);
        rsinst_tell_overruns();
    }
    hand_over(number, details, context);
}

/* With the mask and the stack that the program asks for. */
static int install_for(const struct sigaction *action)
{
    struct sigaction own = *action;
    own.sa_sigaction = on_fault;
    own.sa_flags = (int)((unsigned)action->sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
    programs_action = *action;
    return NEXT(sigaction)(SIGSEGV, &own, NULL);
}

void rsinst_catch_overruns(void)
{
    struct sigaction action;
    is_catching = NEXT(sigaction)(SIGSEGV, NULL, &action) == 0 && install_for(&action) == 0;
}

int own_sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (number != SIGSEGV || !is_catching)
        return NEXT(sigaction)(number, action, previous);
    struct sigaction before = programs_action;
    int result = action ? install_for(action) : 0;
    if (previous)
        *previous = before;
    return result;
}

#define SET_HANDLER(symbol, flags)                                                                                     \
    STAND_IN(sighandler_t, symbol, (int number, sighandler_t handler))                                                 \
    {                                                                                                                  \
        if (number != SIGSEGV || !is_catching || handler == SIG_ERR)                                                   \
            return NEXT(symbol)(number, handler);                                                                      \
        sighandler_t previous = programs_action.sa_handler;                                                            \
        install_for(&(struct sigaction){.sa_handler = handler, .sa_flags = (int)(flags)});                             \
        return previous;                                                                                               \
    }

SET_HANDLER(signal, SA_RESTART)
SET_HANDLER(__sysv_signal, SA_RESETHAND | SA_NODEFER)
