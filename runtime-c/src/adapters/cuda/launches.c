/* The latest calls that gave a device work, by CUPTI's correlation number.
 *
 * A graph's launch brings any number of records, so an entry is never known to be done with. The oldest gives way, and
 * there are many times as many as a device can have waiting. */
#include "adapters/cuda/adapter.h"

enum { SET_BITS = 13, WAYS = 8 };

static struct launch (*sets)[WAYS];
static bool is_locked;

/* A loop's launches are evenly spaced among its other calls, and must not crowd into a few sets. */
static struct launch *set_of(uint32_t correlation)
{
    return sets[correlation * UINT32_C(0x9e3779b1) >> (32 - SET_BITS)];
}

void rsinst_cuda_remember(struct launch launch)
{
    lock(&is_locked);
    if (sets || (sets = rsinst_allocate(sizeof *sets << SET_BITS))) {
        struct launch *set = set_of(launch.correlation);
        for (size_t way = WAYS - 1; way > 0; way--)
            set[way] = set[way - 1];
        set[0] = launch;
    }
    unlock(&is_locked);
}

bool rsinst_cuda_recall(uint32_t correlation, struct launch *launch)
{
    bool is_found = false;
    lock(&is_locked);
    for (size_t way = 0; sets && way < WAYS && !is_found; way++) {
        *launch = set_of(correlation)[way];
        is_found = launch->ledger && launch->correlation == correlation;
    }
    unlock(&is_locked);
    return is_found;
}

struct rsinst_ledger *rsinst_cuda_ledger(void)
{
    static __thread struct rsinst_ledger *ledger;
    if (!ledger)
        ledger = rsinst_open_ledger();
    return ledger;
}
