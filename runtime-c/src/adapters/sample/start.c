/* The object that brings the sampler into a link. In a program, it also stands in for the calls that make threads, and
 * for those that would show the handler's stack. A shared library must not export those: its threads are sampled from
 * their first probe on. */
#include "adapters/sample/sampler.h"

/* A library's constructor may set these before the sampler starts. */
static bool has_stack_handler, has_early_stack;

static void make_room_for_handlers(void)
{
    if (rsinst_sampling && has_stack_handler)
        rsinst_sampling->has_stack_handler = true;
    struct sampler *sampler = rsinst_own_sampler();
    if (sampler && (has_stack_handler || sampler->hides_stack))
        rsinst_set_signal_stack(sampler, false);
}

#ifndef RSINST_SHARED
#include "adapters/interpose/interpose.h"

/* What a static program has in place of the loader. The wrapper asks for thrd_create, which brings in the first. */
// NOLINTBEGIN(bugprone-reserved-identifier): they are the C library's names
extern __typeof__(pthread_create) __pthread_create __attribute__((weak, visibility("default")));
extern int __sigaction(int number, const struct sigaction *action, struct sigaction *previous);
// NOLINTEND(bugprone-reserved-identifier)

#define NEXT_OR(symbol, if_static) (__pthread_create ? (if_static) : NEXT(symbol))

static int call_sigaltstack(const stack_t *stack, stack_t *previous)
{
    long error = SYSTEM(sigaltstack, stack, previous);
    errno = error ? (int)-error : errno;
    return error ? -1 : 0;
}

static void look_up(void)
{
    if (!__pthread_create)
        rsinst_look_up_all();
}

static void *run_thread(void *given)
{
    struct sampler *sampler = given;
    void *(*routine)(void *) = (void *(*)(void *))sampler->routine, *argument = sampler->argument;
    rsinst_run_sampler(sampler);
    return routine(argument);
}

WEAK_STAND_IN(int, pthread_create,
              (pthread_t * thread, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument))
{
    struct sampler *sampler = rsinst_before_new_thread((void *)routine, argument);
    int error = NEXT_OR(pthread_create, __pthread_create)(thread, attributes, sampler ? run_thread : routine,
                                                          sampler ? sampler : argument);
    rsinst_after_new_thread(error ? sampler : NULL);
    return error;
}

WEAK_STAND_IN(int, sigaltstack, (const stack_t *stack, stack_t *previous))
{
    struct sampler *sampler = rsinst_own_sampler();
    if (!sampler) {
        has_early_stack |= stack && !rsinst_sampling && SYSTEM(gettid) == SYSTEM(getpid);
        return NEXT_OR(sigaltstack, call_sigaltstack)(stack, previous);
    }
    bool was_blocked = rsinst_block_signal(true);
    int result = NEXT_OR(sigaltstack, call_sigaltstack)(stack, previous);
    if (result == 0 && previous && rsinst_is_signal_stack(sampler, previous))
        *previous = sampler->shown_stack;
    rsinst_set_signal_stack(sampler, result == 0 && stack);
    rsinst_block_signal(was_blocked);
    return result;
}

/* The kernel's mask is the first word of the C library's, whose functions refuse this signal. */
static uint64_t *mask_of(struct sigaction *action)
{
    return (uint64_t *)(void *)&action->sa_mask;
}

/* A handler on the program's alternate stack may need all of it, so no sample interrupts one. With SA_NODEFER, it may
 * be left by a jump that restores no mask. */
WEAK_STAND_IN(int, sigaction, (int number, const struct sigaction *action, struct sigaction *previous))
{
    struct sigaction wider;
    if (action && action->sa_flags & SA_ONSTACK) {
        has_stack_handler = true;
        wider = *action;
        wider.sa_sigaction = rsinst_handler_stand_in(action->sa_sigaction);
        *mask_of(&wider) |= action->sa_flags & SA_NODEFER ? 0 : SAMPLE_SIGNAL_BIT;
        action = &wider;
    }
    const struct sampler *sampler = rsinst_own_sampler();
    if (action == &wider || (sampler && sampler->hides_stack))
        make_room_for_handlers();
    int result = NEXT_OR(sigaction, __sigaction)(number, action, previous);
    if (result == 0 && previous) {
        previous->sa_sigaction = rsinst_handler_behind(previous->sa_sigaction);
        *mask_of(previous) &= previous->sa_flags & SA_ONSTACK ? ~SAMPLE_SIGNAL_BIT : UINT64_MAX;
    }
    return result;
}
#else
static void look_up(void)
{
}
#endif

__attribute__((constructor(102))) static void start(void)
{
    look_up();
    rsinst_sampler_start();
    if (has_early_stack && rsinst_own_sampler())
        rsinst_set_signal_stack(rsinst_own_sampler(), true);
    make_room_for_handlers();
}

__attribute__((destructor(102))) static void finish(void)
{
    rsinst_sampler_finish();
}
