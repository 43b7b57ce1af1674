/* The records of a profile image, as spec/profile-format.md defines them. */
#ifndef RSINST_FORMAT_H
#define RSINST_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "rsinst_trace.h"

enum { FORMAT_VERSION = 1, RECORD_ALIGNMENT = 64 };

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
    TYPE_ENTRY = 16
};
enum { IMAGE_OF_CHILD = 1, IMAGE_FULL = 2 };
enum { STATE_OPEN, STATE_EXITED, STATE_DIED };
enum { MPI_NOT_STARTED, MPI_STARTED, MPI_FINALIZED };
enum { REGION_WAS_STOPPED = 1, REGION_EXCLUDED = 2 };
enum { NODE_ESTIMATED = 1, NODE_OF_FRAME = 2, NODE_OF_ANCHOR = 4, NODE_HAD_SPIKE = 8 /* not for readers */ };
enum { BUFFER_IS_LAST = 1, CHUNK_MAGIC = 0x53545645 };

/* Values of a node's `entered` that are not ticks. */
enum { NODE_CLOSED = 0, NODE_UNTIMED = 1 };

struct image_header {
    char magic[8];
    uint32_t version;
    uint32_t flags;
    uint64_t length;
    uint32_t state;
    uint32_t mpi_state;
    int32_t rank;
    int32_t size;
    uint64_t start_tick;
    int64_t start_time;
    double ticks_per_second;
    uint64_t last_tick;
    uint64_t dropped;
    uint32_t pid;
    uint32_t leaving; /* calls of exec and _exit that have not returned */
    double timed_cost;
    double counted_cost;
    char reserved[152];
};

struct record_head {
    uint16_t type;
    uint16_t flags;
    uint32_t size;
};

struct block_record {
    struct record_head head;
    uint32_t thread;
    char reserved[52];
};

/* A note or a region. */
struct text_record {
    struct record_head head;
    uint32_t thread;
    uint32_t unused;
    char text[];
};

struct thread_record {
    struct record_head head;
    uint32_t index;
    int32_t omp_thread;
    uint64_t start_tick;
    uint64_t end_tick;
    uint32_t kernel_id;
    char reserved[28];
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
        struct value_record *bytes_out; /* of an MPI call: its latest such value */
    };
    union {
        uint64_t window_time;          /* `time` at the last review */
        struct value_record *bytes_in; /* of an MPI call, which has no reviews */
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

struct peer_record {
    struct record_head head;
    int32_t rank;
    uint32_t unused;
    uint64_t messages;
    uint64_t bytes;
    char reserved[16];
    struct link link;
};

struct chunk_head {
    uint32_t magic;
    uint32_t thread;
    uint32_t number;
    uint32_t length;
};

struct buffer_record {
    struct record_head head;
    uint64_t position; /* the chunk's number in the high half, and its length in the low one */
    uint64_t dropped;
    uint64_t flush_time;
    uint64_t last_tick; /* of the latest event */
    char reserved[8];
    struct chunk_head chunk; /* filled in when the buffer is written out */
    unsigned char events[];
};

struct group_record {
    struct record_head head;
    uint32_t communicators;
    uint32_t members;
    uint32_t others;
    uint32_t unused;
    struct rsinst_ranks ranges[];
};

_Static_assert(sizeof(struct buffer_record) == 64 && sizeof(struct group_record) == 24, "buffer and group");
_Static_assert(sizeof(void *) == 8, "the runtime needs a 64-bit target");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the runtime needs a little-endian target");
_Static_assert(sizeof(struct image_header) == 256 && offsetof(struct image_header, counted_cost) == 96, "header");
_Static_assert(sizeof(struct block_record) == 64 && offsetof(struct text_record, text) == 16, "block and text");
_Static_assert(sizeof(struct thread_record) == 128 && offsetof(struct thread_record, released) == 64, "thread");
_Static_assert(sizeof(struct rsinst_node) == 128 && offsetof(struct rsinst_node, timed) == 56, "node");
_Static_assert(sizeof(struct value_record) == 64 && sizeof(struct peer_record) == 64, "value and peer");

#endif
