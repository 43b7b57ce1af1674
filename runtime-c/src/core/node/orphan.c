/* A copy is left to a shell, or to whoever adopts orphans. */
#include "core/node/orphan.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "core/proc.h"

enum { STACK_SIZE = 128 * 1024 };

/* Under a sanitizer, this code itself uses the variables of the thread, which two must not share. */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
enum { SAME_MEMORY = 0 };
#else
enum { SAME_MEMORY = CLONE_VM };
#endif

/* glibc's own name, which no program replaces and no tool intercepts. */
#pragma GCC visibility push(default)
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);
#pragma GCC visibility pop

/* Whoever waits for the program's output to end must not wait for the copy. */
static void close_all_files_but(int kept)
{
    enum { SYS_CLOSE_RANGE = 436, MOST_FILES = 65536 }; /* the same number on every architecture, since Linux 5.9 */
    if ((kept <= 0 || rsinst_system_call(SYS_CLOSE_RANGE, 0, kept - 1, 0, 0, 0, 0) == 0) &&
        rsinst_system_call(SYS_CLOSE_RANGE, kept + 1, UINT32_MAX, 0, 0, 0, 0) == 0)
        return;
    struct rlimit limit = {0};
    SYSTEM(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    for (int file = 0; (rlim_t)file < limit.rlim_cur && file < MOST_FILES; file++)
        if (file != kept)
            SYSTEM(close, file);
}

static int begin(void *argument)
{
    const struct orphan *orphan = argument;
    /* Launchers and shells end a job by its process group. */
    SYSTEM(setsid);
    close_all_files_but(orphan->file);
    SYSTEM(prctl, PR_SET_NAME, "rsinst-keeper");
    return orphan->work(orphan->process, orphan->file, orphan->argument);
}

/* Its end makes the copy an orphan. It passes its memory on, so that the program need not wait for a second fork. */
static int go_between(void *argument)
{
    const struct orphan *orphan = argument;
    close_all_files_but(orphan->file);
    char *top = orphan->stack + STACK_SIZE - PAGE / 2;
    /* Emulators know shared memory only with threads and vfork. */
    return __clone(begin, top, orphan->flags | SAME_MEMORY | SIGCHLD, argument) < 0 &&
           __clone(begin, top, orphan->flags | SIGCHLD, argument) < 0;
}

/* A debugger must not follow the copy. But a tracer that has filtered the system calls, as `strace --seccomp-bpf` does,
 * makes them fail in any process that it does not trace. */
static bool needs_tracer(void)
{
    if (SYSTEM(prctl, PR_GET_SECCOMP) <= 0)
        return false;
    struct status own = rsinst_read_status(0);
    return own.tracer && rsinst_read_status(own.tracer).filters < own.filters;
}

bool rsinst_may_start_orphan(const struct process *process, bool has_relatives)
{
    /* Process 1 would adopt the copy, and so might a measured ancestor. Valgrind would print a second summary. */
    return process->pid != 1 && !has_relatives && !process->has_network_card && !rsinst_is_under_valgrind();
}

void rsinst_begin_orphan(struct orphan *orphan)
{
    const struct process *process = orphan->process;
    orphan->stack = rsinst_map(STACK_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!orphan->stack)
        return;
    orphan->saved_errno = errno;
    orphan->flags = needs_tracer() ? 0 : CLONE_UNTRACED;
    char *top = orphan->stack + STACK_SIZE;
    /* A shell reaps a child that it does not know without a word, which a container's first process may never do. But
     * a process that has run for a while has files of its own making, and closing one must take effect at once. */
    if (process->generation == 1 && process->place.is_child_of_shell)
        orphan->has_started = __clone(begin, top, orphan->flags | CLONE_PARENT | SIGCHLD, orphan) > 0;
    if (orphan->has_started)
        return;
    SYSTEM(prctl, PR_GET_CHILD_SUBREAPER, &orphan->was_subreaper);
    if (orphan->was_subreaper)
        SYSTEM(prctl, PR_SET_CHILD_SUBREAPER, 0);
    /* Without an exit signal, SIGCHLD does not tell of it. */
    orphan->go_between = __clone(go_between, top, orphan->flags, orphan);
}

bool rsinst_await_orphan(struct orphan *orphan)
{
    if (!orphan->stack)
        return orphan->has_started;
    int status = 1;
    if (orphan->go_between > 0)
        SYSTEM(wait4, orphan->go_between, &status, __WCLONE, NULL);
    if (orphan->was_subreaper)
        SYSTEM(prctl, PR_SET_CHILD_SUBREAPER, 1);
    errno = orphan->saved_errno;
    SYSTEM(munmap, orphan->stack, STACK_SIZE);
    orphan->stack = NULL;
    return orphan->has_started |= status == 0;
}
