/* The calls that the kernel never restarts after a handler. Timers that could interrupt them rest meanwhile. A sample
 * follows a long one, and gives the wait to its caller. */
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <threads.h>
#include <time.h>

#include "adapters/interpose/interpose.h"
#include "adapters/sample/sampler.h"

/* What _FORTIFY_SOURCE calls. */
int __poll_chk(struct pollfd *files, nfds_t count, int timeout, size_t size);
int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *mask, size_t size);

struct hold {
    struct sampler *sampler;
    uint64_t tick;
    int64_t start; /* 0 if no timer rests */
    int64_t left[MOST_EVENTS];
};

static void hold(struct hold *hold)
{
    struct sampler *sampler = rsinst_own_sampler();
    *hold = (struct hold){.sampler = sampler && sampler->is_running ? sampler : NULL, .tick = rsinst_now()};
    for (unsigned i = 0; hold->sampler && i < rsinst_sampling->count; i++) {
        hold->left[i] = rsinst_hold_source(&sampler->sources[i], &rsinst_sampling->events[i]);
        if (hold->left[i] >= 0 && !hold->start)
            hold->start = rsinst_nanoseconds(CLOCK_MONOTONIC);
    }
}

/* Outside regions, only the main thread's waits count: others may be there for nothing but waiting. */
static bool is_wait_counted(const struct sampler *sampler, uint64_t ticks)
{
    return rsinst_sampling->time_kind == TIME_WALL && ticks > rsinst_long_visit() &&
           (sampler->is_main || rsinst_current()) && rsinst_is_own_process();
}

static void release(const struct hold *hold, const void *function)
{
    struct sampler *sampler = hold->sampler;
    uint64_t ticks = rsinst_ticks_between(hold->tick, rsinst_now());
    bool is_due = sampler && is_wait_counted(sampler, ticks);
    if (!is_due && !hold->start)
        return;
    bool was_blocked = rsinst_block_signal(true);
    int64_t passed = rsinst_nanoseconds(CLOCK_MONOTONIC) - hold->start;
    for (unsigned i = 0; i < rsinst_sampling->count; i++) {
        if (hold->left[i] >= 0)
            rsinst_release_source(&sampler->sources[i], &rsinst_sampling->events[i], hold->left[i], passed);
        is_due |= sampler->sources[i].owed > 0;
    }
    if (is_due && !was_blocked) {
        sampler->waited_in = (uintptr_t)function;
        sampler->waited_for = ticks;
        rsinst_raise_signal();
    }
    rsinst_block_signal(was_blocked);
    sampler->waited_in = sampler->waited_for = 0;
}

#define HELD(type, name, parameters, arguments)                                                                        \
    STAND_IN(type, name, parameters)                                                                                   \
    {                                                                                                                  \
        struct hold timers;                                                                                            \
        hold(&timers);                                                                                                 \
        type result = CALL_NEXT(name, arguments);                                                                      \
        release(&timers, (const void *)NEXT(name));                                                                    \
        return result;                                                                                                 \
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

HELD(int, sigsuspend, (const sigset_t *mask), (mask))
HELD(int, ppoll, (struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
     (files, count, timeout, mask))
HELD(int, __ppoll_chk, (struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
                        size_t size), (files, count, timeout, mask, size))
HELD(int, pselect, (int count, fd_set *reading, fd_set *writing, fd_set *urgent, const struct timespec *timeout,
                    const sigset_t *mask), (count, reading, writing, urgent, timeout, mask))
HELD(int, epoll_pwait, (int file, struct epoll_event *events, int count, int timeout, const sigset_t *mask),
     (file, events, count, timeout, mask))
HELD(int, sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *timeout), (set, info, timeout))
HELD(int, sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info))
HELD(int, sigwait, (const sigset_t *set, int *number), (set, number))
// clang-format on
