// solver runs as a fiber, and sleeps for a second after it has first yielded.
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>
ucontext_t m, f;
__attribute__((noinline)) void solver(void)
{
    for (int i = 0; i < 10; i++) {
        swapcontext(&f, &m);
        usleep(100000);
    }
}
__attribute__((noinline)) void scheduler(void)
{
    for (int i = 0; i < 11; i++)
        swapcontext(&m, &f);
}
int main()
{
    getcontext(&f);
    f.uc_stack.ss_sp = malloc(1 << 16);
    f.uc_stack.ss_size = 1 << 16;
    f.uc_link = &m;
    makecontext(&f, solver, 0);
    scheduler();
}
