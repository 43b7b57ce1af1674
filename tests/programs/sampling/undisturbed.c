/* Prints what a program can see of signals, timers and descriptors. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <unistd.h>

#include "burn.h"

#define SHOW(expression) printf("%s = %ld\n", #expression, (long)(expression))

static volatile int urgent, profiled;
static int ends[2];

static void count_urgent(int number) { urgent++; }
static void count_profiled(int number) { profiled++; }

static void *write_late(void *unused)
{
    usleep(20000);
    SHOW(write(ends[1], "x", 1));
    return unused;
}

APART void naps(void)
{
    SHOW(usleep(200000));
}

APART void waits(void)
{
    struct timespec brief = {0, 10000000}, until;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    SHOW(nanosleep(&brief, NULL));
    SHOW(poll(NULL, 0, 10));
    SHOW(ppoll(NULL, 0, &brief, &none));
    SHOW(select(0, NULL, NULL, NULL, &(struct timeval){0, 10000}));
    SHOW(epoll_wait(epoll_create(1), &(struct epoll_event){0}, 1, 10));
    sem_t never;
    sem_init(&never, 0, 0);
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec += 10000000) / 1000000000;
    until.tv_nsec %= 1000000000;
    SHOW(sem_timedwait(&never, &until) ? errno : 0);
    SHOW(sigtimedwait(&all, NULL, &brief) < 0 ? errno : 0);

    pthread_t writer;
    char byte;
    SHOW(pipe(ends));
    pthread_create(&writer, NULL, write_late, NULL);
    long got = read(ends[0], &byte, 1);
    pthread_join(writer, NULL);
    SHOW(got);
}

APART void signals(void)
{
    struct sigaction action;
    sigset_t only, mask;
    sigaction(SIGURG, NULL, &action);
    SHOW(action.sa_handler == SIG_DFL);
    SHOW(signal(SIGURG, count_urgent) == SIG_DFL);
    signal(SIGPROF, count_profiled);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 1000}}, NULL);
    while (!profiled)
        burn(0.03);
    SHOW(profiled);
    raise(SIGURG);
    SHOW(urgent);

    sigemptyset(&only);
    sigaddset(&only, SIGURG);
    sigprocmask(SIG_BLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    SHOW(sigismember(&mask, SIGURG));
    kill(getpid(), SIGURG);
    sigpending(&mask);
    SHOW(sigismember(&mask, SIGURG));
    SHOW(urgent);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    SHOW(urgent);
    signal(SIGURG, SIG_IGN);
}

APART void after_closing(void) { burn(0.05); }

int main(void)
{
    SHOW(open("/dev/null", O_RDONLY));
    naps();
    waits();
    signals();
    for (int file = 3; file < 2000; file++)
        close(file);
    errno = EDOM;
    after_closing();
    SHOW(errno);
    return 0;
}
