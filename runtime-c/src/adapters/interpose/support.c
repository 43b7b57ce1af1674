/* Visits and the end of the measurement, for the modules that stand in for the C library. */
#include <stdlib.h>

#include "adapters/interpose/interpose.h"
#include "adapters/interpose/records.h"
#include "rsinst_process.h"
#include "rsinst_stack.h"

/* The innermost visit of this thread. It may be gone, so only its address is used. */
static __thread const struct visit *innermost;
static __thread struct rsinst_node *innermost_node;

void rsinst_begin_visit(struct visit *visit, rsinst_site *site)
{
    /* A call that is still going on would lie higher in the stack. */
    if (UNLIKELY(innermost && (uintptr_t)innermost <= (uintptr_t)visit)) {
        if (innermost_node && innermost_node == rsinst_current())
            rsinst_exit_from_stack(innermost_node);
        innermost = NULL;
    }
    visit->outer = innermost;
    visit->outer_node = innermost_node;
    visit->node = innermost_node = rsinst_enter_from_stack(site);
    innermost = visit;
}

void rsinst_end_visit(const struct visit *visit)
{
    innermost = visit->outer;
    innermost_node = visit->outer_node;
    if (visit->node)
        rsinst_exit_from_stack(visit->node);
}

static void (*last_action)(void);

static void finish(int status, void *argument)
{
    (void)status, (void)argument;
    if (last_action)
        last_action();
    rsinst_detach();
}

void rsinst_outlast_destructors(void (*last)(void))
{
    if (rsinst_phase() == PHASE_OFF)
        return;
    last_action = last;
    /* Handlers run in reverse order. The one that runs the destructors is registered when the libraries have started.
     */
    if (on_exit(finish, NULL) != 0)
        return;
    struct guard guard = rsinst_guard_and_lock();
    rsinst_hold_open();
    rsinst_unguard(guard);
}

void rsinst_call_in_forked_child(void (*handler)(void))
{
    rsinst_own_work++;
    pthread_atfork(NULL, NULL, handler);
    rsinst_own_work--;
}

void *rsinst_map_unforked(size_t size)
{
    void *memory = rsinst_map(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory)
        SYSTEM(madvise, memory, size, MADV_WIPEONFORK);
    return memory;
}
