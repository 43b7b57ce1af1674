/* Keeps signal handlers and other threads out of the slow paths, and their arithmetic out of the program's sight. */
#include <signal.h>

#include "core/fork.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* The kernel ends a process that faults with the signal blocked, instead of running its handler. */
static const uint64_t asynchronous_signals = ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) |
                                               SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS));

/* It is volatile so that its address is not looked up before it is needed. */
static __thread volatile unsigned depth;

/* The functions of fenv.h would need libm. */
static struct floating_point swap_floating_point(struct floating_point next)
{
    struct floating_point last = {0};
#if defined(__x86_64__)
    __asm__ volatile("stmxcsr %0\n\tldmxcsr %1" : "=m"(last.control) : "m"(next.control));
#elif defined(__aarch64__)
    uint64_t control, status;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(status));
    __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"((uint64_t)next.control), "r"((uint64_t)next.status));
    last = (struct floating_point){(uint32_t)control, (uint32_t)status};
#else
    (void)next;
#endif
    return last;
}

#if defined(__x86_64__)
static const struct floating_point without_traps = {.control = 0x1f80};
#else
static const struct floating_point without_traps = {0};
#endif

struct floating_point rsinst_set_floating_point_aside(void)
{
    return swap_floating_point(without_traps);
}

void rsinst_restore_floating_point(struct floating_point program)
{
    swap_floating_point(program);
}

/* Such a handler must not touch `depth`, since the loader may allocate it. It never interrupts a guard. */
static bool is_in_handler(void)
{
    const struct thread *thread = rsinst_thread_by_key();
    return thread && thread->is_interrupted;
}

bool rsinst_is_guarded(void)
{
    return !is_in_handler() && depth > 0;
}

bool rsinst_may_add(void)
{
    rsinst_notice_fork(rsinst_process);
    return !rsinst_is_guarded();
}

/* A program may recover from a stack overflow by siglongjmp, which would never end the guard. So the stack must
 * overflow before the guard begins. */
static __attribute__((noinline)) void touch_stack(void)
{
    char room[2048];
    __asm__ volatile("" : "=m"(room));
    (void)*(volatile char *)room;
}

struct guard rsinst_guard(void)
{
    struct guard guard = {.is_in_handler = is_in_handler()};
    if (guard.is_in_handler)
        return guard;
    if (depth == 0) {
        touch_stack();
        SYSTEM(rt_sigprocmask, SIG_BLOCK, &asynchronous_signals, &guard.signals, sizeof guard.signals);
        guard.floating_point = rsinst_set_floating_point_aside();
    }
    depth++;
    return guard;
}

struct guard rsinst_guard_and_lock(void)
{
    rsinst_notice_fork(rsinst_process);
    struct guard guard = rsinst_guard();
    pthread_t self = pthread_self();
    for (unsigned tries = 0; !guard.has_locked; tries++) {
        pthread_t owner = 0;
        guard.has_locked = __atomic_compare_exchange_n(&rsinst_process->lock_owner, &owner, self, false,
                                                       __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
        if (owner == self)
            break;
        /* Yielding alone would starve an owner of lower priority. */
        if (!guard.has_locked && tries < 100)
            SYSTEM(sched_yield);
        else if (!guard.has_locked)
            SYSTEM(nanosleep, &(struct timespec){.tv_nsec = 50000});
    }
    return guard;
}

void rsinst_unguard(struct guard guard)
{
    if (guard.has_locked)
        __atomic_store_n(&rsinst_process->lock_owner, 0, __ATOMIC_RELEASE);
    if (!guard.is_in_handler && --depth == 0) {
        rsinst_restore_floating_point(guard.floating_point);
        SYSTEM(rt_sigprocmask, SIG_SETMASK, &guard.signals, NULL, sizeof guard.signals);
    }
}
