/* A measured thread, and the index of its records. */
#ifndef RSINST_THREAD_H
#define RSINST_THREAD_H

#include "rsinst_process.h"
#include "rsinst_records.h"
#include "rsinst_system.h"
#include "rsinst_trace.h"

#pragma GCC visibility push(hidden)

/* Room for records or other objects, handed out front to back. */
struct span {
    char *next;
    char *end;
    uint32_t next_id;  /* within the image */
    uint32_t *last_id; /* where its block notes the latest record, or null */
};

/* Open addressing by key and parent. A larger index replaces it, so a signal handler may read it at any moment. */
struct index {
    size_t mask;
    size_t count;
    struct link *slots[];
};

struct thread {
    struct rsinst_node *current;
    uint64_t long_visit;   /* a visit of more ticks than this is looked at as it ends */
    struct stream *stream; /* null unless the thread is traced */
    bool is_watched;       /* it is traced, or has counters */
    bool is_interrupted;   /* by a handler that blocks all signals, and so is a guard in itself */
    struct index *index;
    struct thread_record *record;
    uint64_t random;
    uint64_t last_long_visit;   /* when it ended */
    long waits;                 /* the kernel's count, when adaptation last asked */
    uint64_t last_interruption; /* by a sample of the timer */
    uint64_t teams;             /* that it has forked, in a trace */

    /* The OpenMP region in which this thread is a worker, until it has seen the join. */
    struct rsinst_node *worker_node;
    /* What tasks have suspended. */
    struct suspension *suspensions;
    uint32_t suspension_count;
    uint32_t suspension_capacity;

    struct counters *counters; /* or null */
    uint64_t readable_stack;   /* the pages that the last walk has read */
    struct span records;
    uint32_t frames; /* among its nodes */
    uint32_t block_size;
    uint32_t id;
    uint32_t generation;
    struct rsinst_node root;

    uintptr_t handle; /* from pthread_self; 0 once another thread has it */
    struct thread *next_in_table;
};

/* A second index and room for a thread's records, so that others can add to them while the thread runs. */
struct rsinst_ledger {
    struct thread thread;
};

/* This copy's pointer to the calling thread, which is read through rsinst_self. */
extern __thread struct thread *rsinst_own_thread;

static inline struct thread *rsinst_unless_forked(struct thread *thread)
{
    return LIKELY(thread && thread->current) ? thread : NULL;
}

/* The calling thread; null until its first event in this copy. Any kind of fork leaves the child a zeroed one. */
#define rsinst_self rsinst_unless_forked(rsinst_own_thread)

struct thread *rsinst_thread_start(void);

/* Lets a signal handler start the calling thread later without a call of malloc. The caller is guarded. */
void rsinst_make_room_for_keys(void);

/* The calling thread, or null if it cannot be measured now. */
static inline struct thread *rsinst_thread(void)
{
    struct thread *thread = rsinst_self;
    return LIKELY(thread) ? thread : rsinst_thread_start();
}

/* The calling thread if any copy has measured it. */
struct thread *rsinst_known_thread(void);

/* The same, without the use of a thread's variable. */
struct thread *rsinst_thread_by_key(void);

/* As rsinst_add_uint64 and rsinst_add_double, likewise. */
void rsinst_thread_add_uint64(struct thread *thread, struct rsinst_node *node, rsinst_site *metric, uint64_t value);
void rsinst_thread_add_double(struct thread *thread, struct rsinst_node *node, rsinst_site *metric, double value);

/* Has `watch` called, under a guard, with each node that this copy's probes add; with `for_all_copies`, also with those
 * of copies that have no watcher of their own. Such a copy must stay loaded. */
void rsinst_watch_new_nodes(void (*watch)(struct thread *thread, struct rsinst_node *node), bool for_all_copies);

static inline size_t rsinst_first_slot(const void *key, const struct rsinst_node *parent)
{
    return ((uintptr_t)key + ((uintptr_t)parent << 13)) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static inline struct link *rsinst_find(const struct thread *thread, const void *key, const struct rsinst_node *parent)
{
    const struct index *index = thread->index;
    for (size_t slot = rsinst_first_slot(key, parent);; slot++) {
        struct link *link = index->slots[slot & index->mask];
        if (!link || LIKELY(link->key == key && link->parent == parent))
            return link;
    }
}

#define RECORD_WITH(link_pointer, type) ((type *)((char *)(link_pointer)-offsetof(type, link)))

/* Room for a record of this thread and for its entry in the index, or null. The caller is guarded. */
void *rsinst_thread_record(struct thread *thread, size_t size, uint32_t *id);

/* Enters the latest such record into the index. */
void rsinst_index_add(struct thread *thread, struct link *link);

/* Adds an event to a thread that has a stream. With `now` 0, it has the time of the one before. */
void rsinst_stream_add(struct thread *thread, uint64_t now, enum rsinst_event code, unsigned count,
                       const uint64_t *operands);

#define STREAM_ADD(thread, now, code, ...)                                                                             \
    rsinst_stream_add(thread, now, code, COUNT_OF(((const uint64_t[]){__VA_ARGS__})), (const uint64_t[]){__VA_ARGS__})

#pragma GCC visibility pop

#endif
