/* The threads of C11, which do not pass through pthread_create. */
#include <threads.h>

#include "adapters/interpose/interpose.h"
#include "adapters/sample/sampler.h"

static int run_thread(void *given)
{
    struct sampler *sampler = given;
    thrd_start_t routine = (thrd_start_t)sampler->routine;
    void *argument = sampler->argument;
    rsinst_run_sampler(sampler);
    return routine(argument);
}

STAND_IN(int, thrd_create, (thrd_t * thread, thrd_start_t routine, void *argument))
{
    struct sampler *sampler = rsinst_before_new_thread((void *)routine, argument);
    int result = NEXT(thrd_create)(thread, sampler ? run_thread : routine, sampler ? sampler : argument);
    rsinst_after_new_thread(result == thrd_success ? NULL : sampler);
    return result;
}

__attribute__((constructor(102))) static void start(void)
{
    rsinst_look_up_all();
}
