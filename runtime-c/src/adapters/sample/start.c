/* The object that brings the sampler into a link. In a program, it also stands in for the calls that make threads and
 * that would show the handler's stack. A shared library must not export those: its threads are sampled from their first
 * probe on. */
#include "adapters/sample/sampler.h"

#ifndef RSINST_SHARED
#include <dlfcn.h>

/* A program's own definition goes first. */
#define STAND_IN __attribute__((weak, visibility("default")))

typedef int create_posix_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                                void *argument);

/* What a static program has in place of the loader. The wrapper asks for thrd_create, which brings in the first. */
// NOLINTBEGIN(bugprone-reserved-identifier): they are the C library's names
extern create_posix_thread __pthread_create __attribute__((weak, visibility("default")));
extern int __sigaction(int number, const struct sigaction *action, struct sigaction *previous);
// NOLINTEND(bugprone-reserved-identifier)
#pragma weak dlsym

static int call_sigaltstack(const stack_t *stack, stack_t *previous)
{
    long error = SYSTEM(sigaltstack, stack, previous);
    errno = error ? (int)-error : errno;
    return error ? -1 : 0;
}

static struct {
    create_posix_thread *pthread_create;
    __typeof__(__sigaction) *sigaction;
    __typeof__(call_sigaltstack) *sigaltstack;
} next;

/* Other modules' constructors may need these before this one's has run. */
static void look_up(void)
{
    if (next.sigaltstack)
        return;
    if (__pthread_create) {
        next.pthread_create = __pthread_create;
        next.sigaction = __sigaction;
        next.sigaltstack = call_sigaltstack;
    } else {
        next.pthread_create = dlsym(RTLD_NEXT, "pthread_create");
        next.sigaction = dlsym(RTLD_NEXT, "sigaction");
        next.sigaltstack = dlsym(RTLD_NEXT, "sigaltstack");
    }
}

static void *run_thread(void *given)
{
    struct sampler *sampler = given;
    void *(*routine)(void *) = (void *(*)(void *))sampler->routine, *argument = sampler->argument;
    rsinst_run_sampler(sampler);
    return routine(argument);
}

STAND_IN int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                            void *argument)
{
    look_up();
    struct sampler *sampler = rsinst_before_new_thread((void *)routine, argument);
    int error = next.pthread_create(thread, attributes, sampler ? run_thread : routine, sampler ? sampler : argument);
    rsinst_after_new_thread(error ? sampler : NULL);
    return error;
}

STAND_IN int sigaltstack(const stack_t *stack, stack_t *previous)
{
    look_up();
    struct sampler *sampler = rsinst_own_sampler();
    if (!sampler)
        return next.sigaltstack(stack, previous);
    bool was_blocked = rsinst_block_signal(true);
    int result = next.sigaltstack(stack, previous);
    if (result == 0 && previous && rsinst_is_signal_stack(sampler, previous))
        *previous = sampler->shown_stack;
    rsinst_set_signal_stack(sampler);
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
STAND_IN int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    look_up();
    struct sigaction wider;
    if (rsinst_sampling && action && action->sa_flags & SA_ONSTACK) {
        rsinst_sampling->has_stack_handler = true;
        if (rsinst_own_sampler())
            rsinst_set_signal_stack(rsinst_own_sampler());
        wider = *action;
        *mask_of(&wider) |= action->sa_flags & SA_NODEFER ? 0 : SAMPLE_SIGNAL_BIT;
        action = &wider;
    }
    int result = next.sigaction(number, action, previous);
    if (rsinst_sampling && result == 0 && previous && previous->sa_flags & SA_ONSTACK)
        *mask_of(previous) &= ~SAMPLE_SIGNAL_BIT;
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
}

__attribute__((destructor(102))) static void finish(void)
{
    rsinst_sampler_finish();
}
