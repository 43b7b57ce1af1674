/* Catches the touch of a guard page, records overruns, and has them named on standard error.
 *
 * Fortran's library and MPI set handlers for SIGSEGV of their own. This one stays in front, and then hands over. */
#include <signal.h>

#include "heap.h"
#include "rsinst_process.h"
#include "rsinst_stack.h"
#include "rsinst_text.h"

/* Overruns between the same two call paths share a record. */
enum { MOST_RECORDS = 256 };

static struct {
    struct overrun_record *records[MOST_RECORDS];
    size_t count;
    size_t told;
    uint32_t generation;
} overruns;

/* What the program believes SIGSEGV to do. */
static struct sigaction programs_action;
static bool is_catching;

static struct overrun_record *record_for(uint32_t node_id, uint32_t allocation_id, uint16_t flags)
{
    if (overruns.generation != rsinst_generation()) {
        overruns.generation = rsinst_generation();
        overruns.count = overruns.told = 0;
    }
    for (size_t i = 0; i < overruns.count; i++) {
        struct overrun_record *record = overruns.records[i];
        if (record->node_id == node_id && record->allocation_id == allocation_id && record->head.flags == flags)
            return record;
    }
    uint32_t id;
    struct overrun_record *record = rsinst_process_record(sizeof *record, &id);
    if (!record)
        return NULL;
    record->head.flags = flags;
    record->node_id = node_id;
    record->allocation_id = allocation_id;
    overruns.records[overruns.count < MOST_RECORDS ? overruns.count++ : MOST_RECORDS - 1] = record;
    return record;
}

void rsinst_record_overrun(const struct guarded *block, const struct rsinst_node *node, size_t offset, uint16_t flags)
{
    if (!rsinst_heap_record())
        return;
    struct guard guard = rsinst_guard_and_lock();
    uint32_t allocation_id = block->generation == rsinst_generation() ? block->node_id : 0;
    struct overrun_record *record = record_for(node ? node->id : 0, allocation_id, flags);
    if (record && record->count++ == 0) {
        record->size = block->size;
        record->offset = offset;
        rsinst_publish(&record->head, (enum record_type)TYPE_OVERRUN);
    }
    rsinst_unguard(guard);
}

/* Only rsinst itself can turn addresses into functions and lines. */
static int become_reporter(void)
{
    const char *reporter = rsinst_setting(SETTING_REPORTER);
    const char *words[] = {reporter, "report", "--overruns", rsinst_image_name(), NULL};
    const char *variables[] = {NULL};
    if (reporter && SYSTEM(fchdir, rsinst_open_image_folder()) == 0 &&
        SYSTEM(dup3, STDERR_FILENO, STDOUT_FILENO, 0) >= 0)
        SYSTEM(execve, reporter, words, variables);
    return 1;
}

/* After exec, a process signals its end to its parent, which therefore must not be the program. */
static int wait_for_reporter(void)
{
    const uint64_t default_action[4] = {0};
    SYSTEM(rt_sigaction, SIGCHLD, default_action, NULL, sizeof(uint64_t));
    return !rsinst_run_unseen(become_reporter);
}

void rsinst_tell_overruns(void)
{
    if (!rsinst_heap_has_record() || overruns.generation != rsinst_generation())
        return;
    /* Other threads that fault meanwhile wait here, and so do not end the process before it has been told. */
    struct guard guard = rsinst_guard_and_lock();
    if (overruns.told == 0 && overruns.count > 0 && !rsinst_run_unseen(wait_for_reporter))
        WARN("a heap block was overrun; `rsinst report ", rsinst_run_folder(), "` names the places");
    overruns.told = overruns.count;
    rsinst_unguard(guard);
}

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
