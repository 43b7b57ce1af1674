/* Forks as many short children as its argument says, one after the other. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
volatile int sink;
__attribute__((noinline)) void work(int n)
{
    for (int i = 0; i < n; i++)
        sink += i;
}
int main(int c, char **v)
{
    int n = atoi(v[1]), bad = 0;
    for (int i = 0; i < n; i++) {
        pid_t p = fork();
        if (p < 0) {
            bad++;
            continue;
        }
        if (!p) {
            work(100);
            _exit(0);
        }
        waitpid(p, 0, 0);
    }
    printf("%d forks, %d failed\n", n, bad);
    return bad > 0;
}
