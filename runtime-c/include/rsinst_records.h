/* The records of a profile image that adapters read or add to (spec/profile-format.md). */
#ifndef RSINST_RECORDS_H
#define RSINST_RECORDS_H

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

enum record_type {
    TYPE_BLOCK = 1,
    TYPE_NOTE,
    TYPE_REGION,
    TYPE_THREAD,
    TYPE_NODE,
    TYPE_VALUE,
    TYPE_PEER,
    TYPE_BUFFER,
    TYPE_GROUP,
    TYPE_CALL = 50,
    TYPE_SIZE,
    TYPE_HISTORY,
    TYPE_LONGEST,
    TYPE_HOST = 60
};

enum {
    NODE_ESTIMATED = 1,
    NODE_OF_FRAME = 2,
    NODE_OF_ANCHOR = 4,
    NODE_RESUMES_FIBER = 16,
};

/* Values of a node's `entered` that are not ticks. */
enum { NODE_CLOSED = 0, NODE_UNTIMED = 1 };

struct record_head {
    uint16_t type;
    uint16_t flags;
    uint32_t size;
};

struct thread_record {
    struct record_head head;
    uint32_t index;
    int32_t omp_thread;
    uint64_t start_tick;
    uint64_t end_tick;
    uint32_t kernel_id;
    uint32_t moves;
    uint64_t displaced; /* nanoseconds, as is the next */
    uint64_t away;
    uint32_t processor; /* at the latest sample, counted from 1 */
    char reserved[4];
    /* A cache line of their own, because the master of the team writes `released`. */
    uint64_t released;
    uint64_t settled;
    char padding[48];
};

/* What a thread's index finds a record by. Readers ignore it. */
struct link {
    const void *key;
    struct rsinst_node *parent;
};

enum node_role {
    NODE_PLAIN,
    NODE_MPI,
    NODE_PARALLEL,
    NODE_WORKER,
    NODE_ARRIVAL,
    NODE_TASK,
    NODE_CRITICAL,
    NODE_ANNOTATION,
    NODE_LIBRARY,
    NODE_PARAMETER,
    NODE_FRAME
};

struct rsinst_node {
    struct record_head head;
    uint32_t parent_id;
    uint32_t region_id;
    uint64_t visits;
    uint64_t time;
    uint64_t min;
    uint64_t max;
    uint64_t entered;
    uint64_t timed;

    /* The rest is the runtime's own. */
    struct link link;
    struct rsinst_node *last_child;
    union {
        uint64_t last_sample;           /* when the latest timed visit of a sampled node ended */
        uintptr_t frame;                /* where a library's wrapper stands on the stack */
        struct team *team;              /* of a master's parallel region */
        struct region *parallel_region; /* of a worker's, whose key is the team */
    };
    union {
        uint64_t window_time;     /* `time` at the last review */
        struct call_record *call; /* the latest site of an MPI call, which has no reviews */
    };
    uint32_t window_visits; /* the low half of `visits` then */
    uint32_t until_review;  /* timed visits */
    uint32_t id;
    uint32_t depth;
    uint16_t skip; /* visits to count before one is timed again */
    uint16_t gap;  /* the value that `skip` started from */
    uint8_t role;
    uint8_t samples;        /* since the last review */
    uint8_t strikes : 7;    /* how often sampling met a long visit */
    uint8_t is_watched : 1; /* the open visit is traced or has counters read, whatever `pace` becomes meanwhile */
    uint8_t pace;
};

union amount {
    uint64_t as_uint64;
    int64_t as_int64;
    double as_double;
};

struct value_record {
    struct record_head head;
    uint32_t node_id;
    uint32_t metric_id;
    uint64_t count;
    union amount sum;
    union amount min;
    union amount max;
    struct link link;
};

/* What rsinst_node_record makes. */
struct node_record {
    struct record_head head;
    uint32_t node_id;
    char fields[36];
    struct link link;
};

_Static_assert(sizeof(struct thread_record) == 128 && offsetof(struct thread_record, released) == 64, "thread");
_Static_assert(sizeof(struct rsinst_node) == 128 && offsetof(struct rsinst_node, timed) == 56, "node");

static inline void rsinst_publish(struct record_head *head, enum record_type type)
{
    __atomic_store_n(&head->type, (uint16_t)type, __ATOMIC_RELEASE);
}

/* Room for a record of the process, or null. The caller holds the lock until it has published it. */
void *rsinst_process_record(size_t size, uint32_t *id);

/* The record of this thread that has this key and node; a new one has the node's id at offset 8. The record takes 64
 * bytes and ends in a link. May return null. */
void *rsinst_node_record(struct rsinst_node *node, const void *key, int type);

/* Counts a visit that could not be recorded. */
void rsinst_count_dropped(void);

#pragma GCC visibility pop

#endif
