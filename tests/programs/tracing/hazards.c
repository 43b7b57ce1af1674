/* Valid programs that could confuse a stream of events. The first argument chooses one; each ends in `last`. */
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink, jumps;
static sigjmp_buf landing;

static void first(void) { sink++; }
static void second(void) { sink++; }
static void last(void) { sink++; }
static void jump_out(int number) { siglongjmp(landing, number); }

/* A child that ran no fork handlers has its events after its parent's. */
static void stray_child(void)
{
    int ends[2];
    char byte = 0;
    second();
    if (pipe(ends) == 0 && syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
        for (int left = 200 * (int)read(ends[0], &byte, 1); left > 0; left--)
            second();
        _exit(0);
    }
    for (int i = 0; i < 100; i++)
        first();
    if (write(ends[1], &byte, 1) == 1)
        wait(NULL);
}

static void time_outs(void)
{
    signal(SIGALRM, jump_out);
    sigsetjmp(landing, 1);
    if (++jumps > 2000)
        return;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 30}}, NULL);
    for (;;) {
        first();
        second();
    }
}

static void spawn(int children);

static void visit(int children)
{
    for (int i = 0; i < children; i++)
        spawn(0);
}

/* The inner tasks make `visit` hot and short while its first visit is suspended. */
static void spawn(int children)
{
#pragma omp task if (0)
    {
        visit(children);
        if (children)
            first();
    }
}

static void *busy(void *unused)
{
    for (int i = 0; i < 15000; i++)
        first();
    return unused;
}

static void many_threads(void)
{
    pthread_t thread;
    for (int i = 0; i < 400 && pthread_create(&thread, NULL, busy, NULL) == 0; i++)
        pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    if (strcmp(name, "stray") == 0)
        stray_child();
    if (strcmp(name, "jumps") == 0)
        time_outs();
    if (strcmp(name, "tasks") == 0)
        spawn(30000);
    if (strcmp(name, "threads") == 0)
        many_threads();
    last();
    return 0;
}
