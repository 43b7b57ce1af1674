/* long VISITS [kill|alarms|thread]: visits `step` that often, and then `last` once, in which it may be killed. With
 * `alarms`, a handler with a probe interrupts it all the time. With `thread`, another thread takes the steps. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

static volatile long sink;

__attribute__((noinline)) static void step(void)
{
    sink++;
}

static void on_alarm(int number)
{
    (void)number;
}

__attribute__((noinline)) static void last(const char *how)
{
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
}

static void *take_steps(void *count)
{
    for (long i = atol(count); i > 0; i--)
        step();
    return NULL;
}

int main(int argc, char **argv)
{
    const char *how = argc > 2 ? argv[2] : "";
    if (strcmp(how, "alarms") == 0) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    }
    pthread_t thread;
    if (strcmp(how, "thread") == 0 && pthread_create(&thread, NULL, take_steps, argv[1]) == 0)
        pthread_join(thread, NULL);
    else
        for (long i = atol(argv[1]); i > 0; i--)
            step();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    last(how);
    puts("done");
    return 0;
}
