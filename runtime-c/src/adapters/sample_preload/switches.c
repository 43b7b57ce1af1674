/* The calls by which programs switch HPCToolkit's sampling on and off. */
#include "adapters/sample/sampler.h"

#define EXPORTED __attribute__((visibility("default")))

static void switch_sampling(bool is_on)
{
    if (!rsinst_sampler_start())
        return;
    struct sampler *sampler = rsinst_own_sampler();
    bool was_blocked = rsinst_block_signal(true);
    unsigned last = __atomic_load_n(&rsinst_sampling->epoch, __ATOMIC_RELAXED);
    if (last % 2 != is_on) {
        if (sampler)
            rsinst_book_rest(sampler);
        __atomic_compare_exchange_n(&rsinst_sampling->epoch, &last, last + 1, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
        if (sampler)
            rsinst_forget_amounts(sampler);
    }
    rsinst_block_signal(was_blocked);
}

/* For C, and in the spellings of Fortran compilers. */
#define DEFINE_SWITCHES(suffix)                                                                                        \
    EXPORTED void hpctoolkit_sampling_start##suffix(void)                                                              \
    {                                                                                                                  \
        switch_sampling(true);                                                                                         \
    }                                                                                                                  \
    EXPORTED void hpctoolkit_sampling_stop##suffix(void)                                                               \
    {                                                                                                                  \
        switch_sampling(false);                                                                                        \
    }                                                                                                                  \
    EXPORTED int hpctoolkit_sampling_is_active##suffix(void)                                                           \
    {                                                                                                                  \
        return rsinst_sampling && __atomic_load_n(&rsinst_sampling->epoch, __ATOMIC_RELAXED) % 2;                      \
    }

DEFINE_SWITCHES()
DEFINE_SWITCHES(_)
DEFINE_SWITCHES(__)
