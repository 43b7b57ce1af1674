/* Usage: descent DEPTH CHILDREN. The program and each of its children recurse to DEPTH. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int returns;

__attribute__((noinline)) static void bottom(void)
{
    usleep(1);
}

__attribute__((noinline)) static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        bottom();
    returns++; /* so that the recursion is no tail call */
}

int main(int argc, char **argv)
{
    int depth = atoi(argv[1]), children = atoi(argv[2]);
    for (int child = 0; child < children; child++) {
        if (fork() == 0) {
            descend(depth);
            exit(0);
        }
        wait(NULL);
    }
    descend(depth);
}
