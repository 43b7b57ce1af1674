/* Starts the adapter under `rsinst run`. NVIDIA's driver calls the library that CUDA_INJECTION64_PATH names when a
 * program first uses it, so that processes without CUDA never load CUPTI. */
#include <dlfcn.h>
#include <errno.h>

#include "adapters/cuda/adapter.h"
#include "adapters/library/wrappers.h"
#include "rsinst_stack.h"

#define EXPORTED __attribute__((visibility("default")))

static __thread bool is_starting;

EXPORTED int InitializeInjection(void)
{
    int saved = errno;
    is_starting = true;
    if (rsinst_cuda_is_due())
        rsinst_cuda_start((struct cuda_paths){rsinst_enter_from_stack, rsinst_exit_from_stack});
    is_starting = false;
    (void)dlerror();
    errno = saved;
    return 1;
}

/* CUPTI serves one tool. These are the calls by which a program's own tool takes it; all have pointers only. */
#define GIVE_WAY_AT(name)                                                                                              \
    EXPORTED CUptiResult own_##name(void *a, void *b, void *c, void *d) __asm__(#name);                                \
    CUptiResult own_##name(void *a, void *b, void *c, void *d)                                                         \
    {                                                                                                                  \
        static struct rsinst_wrapped function = {.symbol = #name};                                                     \
        if (!is_starting)                                                                                              \
            rsinst_cuda_give_way();                                                                                    \
        rsinst_find_next(&function, (const char *const[]){CUPTI_SONAME, NULL}, __builtin_return_address(0));           \
        return ((__typeof__(&own_##name))function.next)(a, b, c, d);                                                   \
    }

GIVE_WAY_AT(cuptiSubscribe)
GIVE_WAY_AT(cuptiSubscribe_v2)
GIVE_WAY_AT(cuptiActivityRegisterCallbacks)
