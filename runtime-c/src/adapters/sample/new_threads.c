/* Has each new thread start its own sources before it runs the program's code. */
#include <threads.h>

#include "adapters/sample/sampler.h"

/* What a new thread is told. These are reused, and are not the program's allocator's. */
struct errand {
    struct errand *next;
    void *routine;
    void *argument;
    bool is_signal_blocked;
};

static struct errand *unused_errands;

static struct errand *new_errand(void *routine, void *argument)
{
    if (!rsinst_sampler_start())
        return NULL;
    struct guard guard = rsinst_guard_and_lock();
    struct errand *errand = unused_errands ? unused_errands : rsinst_allocate(sizeof *errand);
    if (errand) {
        unused_errands = errand->next;
        *errand = (struct errand){NULL, routine, argument, rsinst_signal_view.is_blocked};
    }
    rsinst_unguard(guard);
    return errand;
}

static void give_back(struct errand *errand)
{
    struct guard guard = rsinst_guard_and_lock();
    errand->next = unused_errands;
    IN_ORDER();
    unused_errands = errand;
    rsinst_unguard(guard);
}

static struct errand begin(struct errand *given)
{
    struct errand errand = *given;
    give_back(given);
    rsinst_signal_view.is_blocked = errand.is_signal_blocked;
    rsinst_sample_thread((uintptr_t)errand.routine);
    return errand;
}

static void *run_posix_thread(void *given)
{
    struct errand errand = begin(given);
    return ((void *(*)(void *))errand.routine)(errand.argument);
}

static int run_c_thread(void *given)
{
    struct errand errand = begin(given);
    return ((thrd_start_t)errand.routine)(errand.argument);
}

STAND_IN(int, pthread_create,
         (pthread_t * thread, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument))
{
    struct errand *errand = new_errand((void *)routine, argument);
    if (!errand)
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    int error = NEXT(pthread_create)(thread, attributes, run_posix_thread, errand);
    if (error)
        give_back(errand);
    return error;
}

STAND_IN(int, thrd_create, (thrd_t * thread, thrd_start_t routine, void *argument))
{
    struct errand *errand = new_errand((void *)routine, argument);
    if (!errand)
        return NEXT(thrd_create)(thread, routine, argument);
    int result = NEXT(thrd_create)(thread, run_c_thread, errand);
    if (result != thrd_success)
        give_back(errand);
    return result;
}
