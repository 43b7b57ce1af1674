/* The calls that the kernel never restarts after a handler. The signal is held back during them, and arrives as they
 * return: so they do not fail, and a sample of real time gets the whole wait. */
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <threads.h>
#include <time.h>

#include "adapters/sample/sampler.h"

enum { SECOND = 1000000000 };

/* What _FORTIFY_SOURCE calls. */
int __poll_chk(struct pollfd *files, nfds_t count, int timeout, size_t size);
int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *mask, size_t size);

/* A program that handles the signal itself may be waiting for it. */
static bool hold(void)
{
    bool holds = rsinst_has_signal() && !rsinst_program_handles_signal();
    if (holds)
        rsinst_block_signal(true);
    return holds;
}

static void release(bool holds, const void *function)
{
    if (holds) {
        rsinst_signal_view.held_for = (uintptr_t)function;
        rsinst_block_signal(false);
        rsinst_signal_view.held_for = 0;
    }
}

#define UNWRAP(...) __VA_ARGS__

#define HELD(type, name, parameters, arguments)                                                                        \
    STAND_IN(type, name, parameters)                                                                                   \
    {                                                                                                                  \
        bool holds = hold();                                                                                           \
        type result = NEXT(name)(UNWRAP arguments);                                                                    \
        release(holds, (const void *)NEXT(name));                                                                      \
        return result;                                                                                                 \
    }

/* For a call with a parameter `mask`, which is the thread's while it lasts. */
#define HELD_WITH_MASK(name, parameters, arguments)                                                                    \
    STAND_IN(int, name, parameters)                                                                                    \
    {                                                                                                                  \
        bool holds = hold(), was_blocked = rsinst_signal_view.is_blocked;                                              \
        sigset_t wider;                                                                                                \
        mask = adopt(mask, holds, &wider);                                                                             \
        int result = NEXT(name)(UNWRAP arguments);                                                                     \
        rsinst_signal_view.is_blocked = was_blocked;                                                                   \
        release(holds, (const void *)NEXT(name));                                                                      \
        return result;                                                                                                 \
    }

static const sigset_t *adopt(const sigset_t *mask, bool holds, sigset_t *wider)
{
    if (!mask)
        return NULL;
    rsinst_signal_view.is_blocked = sigismember(mask, SAMPLE_SIGNAL);
    *wider = *mask;
    if (holds)
        sigaddset(wider, SAMPLE_SIGNAL);
    return wider;
}

// clang-format off
HELD(unsigned, sleep, (unsigned seconds), (seconds))
HELD(int, usleep, (useconds_t length), (length))
HELD(int, nanosleep, (const struct timespec *length, struct timespec *rest), (length, rest))
HELD(int, thrd_sleep, (const struct timespec *length, struct timespec *rest), (length, rest))
HELD(int, clock_nanosleep, (clockid_t clock, int flags, const struct timespec *length, struct timespec *rest),
     (clock, flags, length, rest))
HELD(int, pause, (void), ())
HELD(int, poll, (struct pollfd *files, nfds_t count, int timeout), (files, count, timeout))
HELD(int, __poll_chk, (struct pollfd *files, nfds_t count, int timeout, size_t size), (files, count, timeout, size))
HELD(int, select, (int count, fd_set *reading, fd_set *writing, fd_set *urgent, struct timeval *timeout),
     (count, reading, writing, urgent, timeout))
HELD(int, epoll_wait, (int file, struct epoll_event *events, int count, int timeout), (file, events, count, timeout))
HELD(int, sem_timedwait, (sem_t *semaphore, const struct timespec *until), (semaphore, until))
HELD(int, semop, (int id, struct sembuf *operations, size_t count), (id, operations, count))
HELD(int, semtimedop, (int id, struct sembuf *operations, size_t count, const struct timespec *timeout),
     (id, operations, count, timeout))
HELD(int, msgsnd, (int id, const void *message, size_t size, int flags), (id, message, size, flags))
HELD(ssize_t, msgrcv, (int id, void *message, size_t size, long type, int flags), (id, message, size, type, flags))

HELD_WITH_MASK(sigsuspend, (const sigset_t *mask), (mask))
HELD_WITH_MASK(ppoll, (struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
               (files, count, timeout, mask))
HELD_WITH_MASK(__ppoll_chk, (struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
                             size_t size), (files, count, timeout, mask, size))
HELD_WITH_MASK(pselect, (int count, fd_set *reading, fd_set *writing, fd_set *urgent, const struct timespec *timeout,
                         const sigset_t *mask), (count, reading, writing, urgent, timeout, mask))
HELD_WITH_MASK(epoll_pwait, (int file, struct epoll_event *events, int count, int timeout, const sigset_t *mask),
               (file, events, count, timeout, mask))

// clang-format on

static struct timespec rest_of(struct timespec timeout, int64_t start)
{
    int64_t passed = rsinst_nanoseconds(CLOCK_MONOTONIC) - start;
    timeout.tv_sec -= passed / SECOND;
    timeout.tv_nsec -= passed % SECOND;
    if (timeout.tv_nsec < 0)
        timeout = (struct timespec){timeout.tv_sec - 1, timeout.tv_nsec + SECOND};
    return timeout.tv_sec < 0 ? (struct timespec){0} : timeout;
}

STAND_IN(int, sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *timeout));

/* A set with all signals takes the samples too. The last of them is raised again, to get the time of the wait. */
static int wait_for_signal(const sigset_t *set, siginfo_t *result, const struct timespec *timeout)
{
    if (!rsinst_has_signal())
        return NEXT(sigtimedwait)(set, result, timeout);
    rsinst_block_signal(true);
    int64_t start = rsinst_nanoseconds(CLOCK_MONOTONIC);
    siginfo_t info, sample = {0};
    int number = NEXT(sigtimedwait)(set, &info, timeout);
    while (number == SAMPLE_SIGNAL && rsinst_is_sample(&info)) {
        sample = info;
        struct timespec rest = timeout ? rest_of(*timeout, start) : (struct timespec){0};
        number = NEXT(sigtimedwait)(set, &info, timeout ? &rest : NULL);
    }
    if (sample.si_signo)
        SYSTEM(rt_tgsigqueueinfo, SYSTEM(getpid), SYSTEM(gettid), SAMPLE_SIGNAL, &sample);
    release(true, (const void *)NEXT(sigtimedwait));
    if (result && number > 0)
        *result = info;
    return number;
}

int own_sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    return wait_for_signal(set, info, timeout);
}

STAND_IN(int, sigwaitinfo, (const sigset_t *set, siginfo_t *info))
{
    return wait_for_signal(set, info, NULL);
}

STAND_IN(int, sigwait, (const sigset_t *set, int *number))
{
    int result;
    while ((result = wait_for_signal(set, NULL, NULL)) < 0)
        if (errno != EINTR)
            return errno;
    *number = result;
    return 0;
}
