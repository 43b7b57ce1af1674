/* Changes what a process may do; with u or r, so that its child can write no profile. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) void work(void)
{
    usleep(50000);
}
int main(int c, char **v)
{
    switch (v[1][0]) {
    case 'd':
        daemon(0, 0);
        break;
    case 'c':
        close_range(3, ~0u, 0);
        printf("fd %d\n", open("/dev/null", 0));
        break;
    case 'r':
        if (chroot("empty"))
            perror("chroot");
        chdir("/");
        if (!fork()) {
            work();
            exit(0);
        }
        wait(NULL);
        break;
    case 's':
        for (int i = 0; i < 50; i++) {
            system("true");
            pclose(popen("true", "r"));
        }
        break;
    case 'u':
        setuid(54321);
        if (!fork()) {
            work();
            exit(0);
        }
        wait(NULL);
        break;
    }
    work();
}
