/* A child of _Fork takes call paths that its parent has added since. */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
volatile int s;
void t(int d);
__attribute__((noinline)) void a(int d)
{
    if (d)
        t(d - 1);
    s++;
}
__attribute__((noinline)) void b(int d)
{
    if (d)
        t(d - 1);
    s++;
}
__attribute__((noinline)) void t(int d)
{
    a(d);
    b(d);
    s++;
}
int main()
{
    t(1);
    pid_t p = _Fork();
    if (!p) {
        usleep(300000);
        t(10);
        _exit(0);
    }
    t(10);
    int st;
    waitpid(p, &st, 0);
    printf("child status %d\n", st);
}
