/* Runs code in a copy of the process, of which the program learns nothing. */
#include <sys/wait.h>

#include "heap.h"

bool rsinst_run_unseen(int (*function)(void))
{
    /* With no exit signal, neither wait() nor SIGCHLD shows it. */
    struct guard guard = rsinst_guard();
    long child = SYSTEM(clone, 0, 0, 0, 0, 0);
    if (child == 0)
        SYSTEM(exit_group, function());
    int status = 1;
    while (child > 0 && SYSTEM(wait4, child, &status, __WALL, NULL) == -EINTR)
        continue;
    rsinst_unguard(guard);
    return status == 0;
}
