/* A child gets an image only once it has something to record. Until then it must keep out of its parent's, which it
 * still maps. Every kind of fork zeroes the threads' states, and so sends the probes to their slow paths. */
#include "core/fork.h"

#include "core/regions.h"

/* Where this thread stands while it forks. */
static __thread struct rsinst_node *forking_in;

static void before_fork(void)
{
    const struct thread *thread = rsinst_known_thread();
    forking_in = thread ? thread->current : NULL;
}

static void after_fork_in_parent(void)
{
    forking_in = NULL;
}

/* Other threads are gone, perhaps from the middle of a slow path. */
void rsinst_become_child(void)
{
    struct process *process = rsinst_process;
    int pid = (int)SYSTEM(getpid);
    if (!process->is_own || (*process->is_own && process->pid == pid))
        return;
    struct guard guard = rsinst_guard();
    *process->is_own = true;
    process->pid = pid;
    process->lock_owner = 0;
    process->memory = process->unforked_memory = (struct span){0};
    process->membership.held_page = NULL;
    process->exit_stage = EXIT_NOT_SEEN;
    process->place.is_child = true;
    /* A child that forks before it has an image may have left some of its parent's path already. */
    if (process->phase == PHASE_MEASURING) {
        process->phase = PHASE_FORKED;
        process->forked_in = forking_in;
        process->parents_header = process->header;
        process->header = NULL;
        rsinst_regions_restart(process);
    }
    rsinst_unguard(guard);
}

static void (*watch_child)(void);

void rsinst_watch_forked_children(void (*watch)(void))
{
    watch_child = watch;
}

static void after_fork_in_child(void)
{
    rsinst_become_child();
    forking_in = NULL;
    rsinst_own_thread = NULL;
    if (watch_child)
        watch_child();
}

static struct loan *before_loan, *after_loan;

/* The C library runs the parent's handlers while another thread may unload them. */
void rsinst_watch_forks(void)
{
    struct end_key *key = rsinst_end_key();
    void *before = key ? rsinst_lend(&key->before_fork, (void *)before_fork, &before_loan) : NULL;
    void *after = before ? rsinst_lend(&key->after_fork, (void *)after_fork_in_parent, &after_loan) : NULL;
    pthread_atfork(after ? (void (*)(void))before : NULL, (void (*)(void))after, after_fork_in_child);
}

void rsinst_await_forking_threads(void)
{
    rsinst_end_loan(before_loan, NULL);
    rsinst_end_loan(after_loan, NULL);
}
