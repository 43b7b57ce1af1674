/* The header of a profile image and the core's own records, as spec/profile-format.md defines them. */
#ifndef RSINST_FORMAT_H
#define RSINST_FORMAT_H

#include "rsinst_records.h"
#include "rsinst_trace.h"

enum { FORMAT_VERSION = 1, RECORD_ALIGNMENT = 64 };
enum { IMAGE_OF_CHILD = 1, IMAGE_FULL = 2 };
enum { STATE_OPEN, STATE_EXITED, STATE_DIED };
enum { MPI_NOT_STARTED, MPI_STARTED, MPI_FINALIZED };
enum { REGION_WAS_STOPPED = 1, REGION_EXCLUDED = 2 };
enum { BUFFER_IS_LAST = 1, CHUNK_MAGIC = 0x53545645 };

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
_Static_assert(sizeof(struct value_record) == 64 && sizeof(struct peer_record) == 64, "value and peer");

#endif
