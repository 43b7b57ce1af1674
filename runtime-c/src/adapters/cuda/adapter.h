/* The CUDA adapter. It is compiled against the user's toolkit, and opens that toolkit's CUPTI when it starts.
 *
 * CUPTI calls `calls.c` around each call of the program's, on the program's thread. It reports the devices' work later,
 * in buffers, and `work.c` books that below the call which `launches.c` has remembered for it. */
#ifndef RSINST_CUDA_ADAPTER_H
#define RSINST_CUDA_ADAPTER_H

#include <sched.h>

#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

#define CUPTI_FUNCTIONS(X)                                                                                             \
    X(ActivityDisable)                                                                                                 \
    X(ActivityEnable)                                                                                                  \
    X(ActivityFlushAll)                                                                                                \
    X(ActivityGetNextRecord)                                                                                           \
    X(ActivityGetNumDroppedRecords)                                                                                    \
    X(ActivityRegisterCallbacks)                                                                                       \
    X(EnableDomain)                                                                                                    \
    X(GetResultString)                                                                                                 \
    X(GetTimestamp)                                                                                                    \
    X(Subscribe)                                                                                                       \
    X(Unsubscribe)

// NOLINTNEXTLINE(bugprone-macro-parentheses): the name is declared
#define CUPTI_MEMBER(name) __typeof__(&cupti##name) name;
extern struct cupti {
    CUPTI_FUNCTIONS(CUPTI_MEMBER)
} rsinst_cupti;

/* Fills rsinst_cupti from the library that the adapter was compiled for; or warns, and returns false. */
bool rsinst_cuda_open_cupti(void);

/* How the program's calls find their place in the call tree: by probes alone, or by the stack too. */
struct cuda_paths {
    struct rsinst_node *(*enter)(rsinst_site *site);
    void (*exit)(struct rsinst_node *node);
};

/* Whether the driver will start the preloaded adapter. */
bool rsinst_cuda_is_injected(void);

/* Whether this copy is to measure CUDA: the process is measured, and no other copy or tool does it. */
bool rsinst_cuda_is_due(void);

void rsinst_cuda_start(struct cuda_paths paths);

/* Leaves CUPTI to a tool that the program brings. */
void rsinst_cuda_give_way(void);

extern struct cuda_paths rsinst_cuda_paths;

/* `after_call` runs at the end of each call of the program's. With `has_waited`, the devices may have finished
 * something. */
void rsinst_cuda_on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *data,
                         void (*after_call)(bool has_waited));

/* A call that may have given a device work. Without a node, it was not recorded. */
struct launch {
    struct rsinst_node *node;
    struct rsinst_ledger *ledger;
    uint32_t correlation;
};

void rsinst_cuda_remember(struct launch launch);
bool rsinst_cuda_recall(uint32_t correlation, struct launch *launch);

/* The site of a kernel, or null. One thread at a time. */
rsinst_site *rsinst_cuda_kernel_site(const char *name);

/* Asks CUPTI for the devices' work, or no longer. */
CUptiResult rsinst_cuda_watch_work(void);
void rsinst_cuda_ignore_work(void);

/* Books the buffers that CUPTI has delivered. Without `may_wait`, another thread that is at it will do. */
void rsinst_cuda_book_work(bool may_wait);

/* The calling thread's ledger, or null. */
struct rsinst_ledger *rsinst_cuda_ledger(void);

/* Not a mutex, which the module for POSIX threads would report as the program's. */
static inline bool try_lock(bool *is_locked)
{
    return !__atomic_exchange_n(is_locked, true, __ATOMIC_ACQUIRE);
}

static inline void lock(bool *is_locked)
{
    while (!try_lock(is_locked))
        sched_yield();
}

static inline void unlock(bool *is_locked)
{
    __atomic_store_n(is_locked, false, __ATOMIC_RELEASE);
}

#pragma GCC visibility pop

#endif
