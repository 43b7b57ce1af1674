/* The stand-ins for the calls that start and join threads, and for those that wait. They cover C11's threads too. */
#include "blame.h"
#include "rsinst_trace.h"

#define SITE(role, symbol) RSINST_RECORD("pthread", role, #symbol, "")

/* thrd_busy of C11; thrd_success is 0. */
enum { C11_BUSY = 1 };

static bool is_recorded(rsinst_site *site)
{
    return !rsinst_own_work && rsinst_may_record(site) && !rsinst_open_mpi_call();
}

/* For the functions of glibc 2.30 and later, which a program may look for at run time. */
#define FORWARD(symbol, arguments) (LIKELY(NEXT(symbol)) ? CALL_NEXT(symbol, arguments) : ENOSYS)

#define BEGIN(role, symbol, arguments)                                                                                 \
    static rsinst_site site = SITE(role, symbol);                                                                      \
    if (!is_recorded(&site))                                                                                           \
        return FORWARD(symbol, arguments);                                                                             \
    struct visit visit;                                                                                                \
    rsinst_begin_visit(&visit, &site)

#define TIMED(role, symbol, parameters, arguments)                                                                     \
    STAND_IN(int, symbol, parameters)                                                                                  \
    {                                                                                                                  \
        BEGIN(role, symbol, arguments);                                                                                \
        int result = FORWARD(symbol, arguments);                                                                       \
        rsinst_end_visit(&visit);                                                                                      \
        return result;                                                                                                 \
    }

/* The owner of a robust mutex has died, and the caller holds it. */
static bool has_locked(int result)
{
    return result == 0 || result == EOWNERDEAD;
}

static int end_locking(const struct visit *visit, const void *lock, struct holder_record *holder, int result)
{
    if (has_locked(result)) {
        rsinst_become_holder(lock, holder);
        rsinst_trace_acquire(lock);
    }
    rsinst_end_visit(visit);
    return result;
}

/* `attempt` tries to get the lock without waiting, and gives `busy` if the thread must wait. All that is slow comes
 * before it, so that the lock is not held for longer than without the module. */
#define LOCKING(symbol, parameters, arguments, attempt, busy)                                                          \
    STAND_IN(int, symbol, parameters)                                                                                  \
    {                                                                                                                  \
        BEGIN("lock", symbol, arguments);                                                                              \
        struct holder_record *holder = rsinst_holder_at(visit.node);                                                   \
        int result = attempt;                                                                                          \
        if (result == (busy)) {                                                                                        \
            struct slot *slot = rsinst_begin_waiting(lock);                                                            \
            result = FORWARD(symbol, arguments);                                                                       \
            rsinst_end_waiting(slot);                                                                                  \
        }                                                                                                              \
        return end_locking(&visit, lock, holder, result);                                                              \
    }

#define LOCK(symbol, try_symbol, busy)                                                                                 \
    STAND_IN(int, try_symbol, (void *lock))                                                                            \
    {                                                                                                                  \
        BEGIN("lock", try_symbol, (lock));                                                                             \
        struct holder_record *holder = rsinst_holder_at(visit.node);                                                   \
        return end_locking(&visit, lock, holder, NEXT(try_symbol)(lock));                                              \
    }                                                                                                                  \
    LOCKING(symbol, (void *lock), (lock), NEXT(try_symbol)(lock), busy)

/* An attempt would succeed where these refuse their other arguments. */
#define TIMED_LOCK(symbol) LOCKING(symbol, (void *lock, const void *until), (lock, until), EBUSY, EBUSY)
#define CLOCK_LOCK(symbol)                                                                                             \
    LOCKING(symbol, (void *lock, int clock, const void *until), (lock, clock, until), EBUSY, EBUSY)

#define UNLOCK(symbol)                                                                                                 \
    STAND_IN(int, symbol, (void *lock))                                                                                \
    {                                                                                                                  \
        if (!rsinst_own_work && rsinst_tracing() && !rsinst_open_mpi_call())                                           \
            rsinst_trace_release(lock);                                                                                \
        return NEXT(symbol)(lock);                                                                                     \
    }

/* `lock` is the mutex that is given up meanwhile, or null. The caller holds it again, however the wait ends. */
#define WAIT(stand_in, symbol, parameters, arguments, lock)                                                            \
    stand_in(symbol, parameters)                                                                                       \
    {                                                                                                                  \
        BEGIN("condition", symbol, arguments);                                                                         \
        struct holder_record *holder = (lock) ? rsinst_holder_at(visit.node) : NULL;                                   \
        if (lock)                                                                                                      \
            rsinst_trace_release(lock);                                                                                \
        uint64_t start = rsinst_now();                                                                                 \
        int result = FORWARD(symbol, arguments);                                                                       \
        if (result == 0)                                                                                               \
            rsinst_blame_signaller(condition, start);                                                                  \
        end_locking(&visit, lock, holder, (lock) ? 0 : EINVAL);                                                        \
        return result;                                                                                                 \
    }

#define SIGNAL(stand_in, symbol)                                                                                       \
    stand_in(symbol, (void *condition))                                                                                \
    {                                                                                                                  \
        BEGIN("signal", symbol, (condition));                                                                          \
        rsinst_become_holder(condition, rsinst_holder_at(visit.node));                                                 \
        int result = NEXT(symbol)(condition);                                                                          \
        rsinst_end_visit(&visit);                                                                                      \
        return result;                                                                                                 \
    }

#define ANY_VERSION(symbol, parameters) STAND_IN(int, symbol, parameters)

/* On x86-64 the C library also has these for an older pthread_cond_t, which dlsym may find first. The stand-ins carry
 * the newer version, so that a program that uses the older ones passes them by. */
#if defined(__x86_64__)
#define NEW_VERSION(symbol, parameters)                                                                                \
    __asm__(".symver versioned_" #symbol ", " #symbol "@@GLIBC_2.3.2");                                                \
    STAND_IN_FOR_VERSION(int, symbol, "GLIBC_2.3.2", "versioned_" #symbol, parameters)
#else
#define NEW_VERSION ANY_VERSION
#endif

// clang-format off
TIMED("create", pthread_create, (void *thread, const void *options, void *(*run)(void *), void *argument), (thread, options, run, argument))
TIMED("create", thrd_create, (void *thread, int (*run)(void *), void *argument), (thread, run, argument))
TIMED("wait", pthread_join, (pthread_t thread, void **value), (thread, value))
TIMED("wait", pthread_tryjoin_np, (pthread_t thread, void **value), (thread, value))
TIMED("wait", pthread_timedjoin_np, (pthread_t thread, void **value, const void *until), (thread, value, until))
TIMED("wait", pthread_clockjoin_np, (pthread_t thread, void **value, int clock, const void *until), (thread, value, clock, until))
TIMED("wait", thrd_join, (pthread_t thread, int *value), (thread, value))
TIMED("function", pthread_detach, (pthread_t thread), (thread))
TIMED("function", pthread_cancel, (pthread_t thread), (thread))
TIMED("barrier", pthread_barrier_wait, (void *barrier), (barrier))

LOCK(pthread_mutex_lock, pthread_mutex_trylock, EBUSY)
LOCK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, EBUSY)
LOCK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, EBUSY)
LOCK(pthread_spin_lock, pthread_spin_trylock, EBUSY)
LOCK(mtx_lock, mtx_trylock, C11_BUSY)
TIMED_LOCK(pthread_mutex_timedlock)
TIMED_LOCK(pthread_rwlock_timedrdlock)
TIMED_LOCK(pthread_rwlock_timedwrlock)
TIMED_LOCK(mtx_timedlock)
CLOCK_LOCK(pthread_mutex_clocklock)
CLOCK_LOCK(pthread_rwlock_clockrdlock)
CLOCK_LOCK(pthread_rwlock_clockwrlock)
UNLOCK(pthread_mutex_unlock)
UNLOCK(pthread_rwlock_unlock)
UNLOCK(pthread_spin_unlock)
UNLOCK(mtx_unlock)

WAIT(NEW_VERSION, pthread_cond_wait, (void *condition, void *mutex), (condition, mutex), mutex)
WAIT(NEW_VERSION, pthread_cond_timedwait, (void *condition, void *mutex, const void *until), (condition, mutex, until), mutex)
WAIT(ANY_VERSION, pthread_cond_clockwait, (void *condition, void *mutex, int clock, const void *until), (condition, mutex, clock, until), mutex)
WAIT(ANY_VERSION, cnd_wait, (void *condition, void *mutex), (condition, mutex), mutex)
WAIT(ANY_VERSION, cnd_timedwait, (void *condition, void *mutex, const void *until), (condition, mutex, until), mutex)
WAIT(ANY_VERSION, sem_wait, (void *condition), (condition), NULL)
WAIT(ANY_VERSION, sem_timedwait, (void *condition, const void *until), (condition, until), NULL)
WAIT(ANY_VERSION, sem_clockwait, (void *condition, int clock, const void *until), (condition, clock, until), NULL)
SIGNAL(NEW_VERSION, pthread_cond_signal)
SIGNAL(NEW_VERSION, pthread_cond_broadcast)
SIGNAL(ANY_VERSION, cnd_signal)
SIGNAL(ANY_VERSION, cnd_broadcast)
SIGNAL(ANY_VERSION, sem_post)
// clang-format on

__attribute__((constructor(102))) static void start(void)
{
    rsinst_look_up_all();
    rsinst_blame_start();
}
