/* Has 64 children at once, and says how many forks failed. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) void work(void)
{
    usleep(700000);
}
int main()
{
    int bad = 0;
    for (int i = 0; i < 64; i++) {
        pid_t p = fork();
        if (p < 0)
            bad++;
        if (!p) {
            work();
            return 0;
        }
        usleep(3000);
    }
    while (wait(0) > 0)
        ;
    printf("%d of 64 forks failed\n", bad);
    return bad > 0;
}
