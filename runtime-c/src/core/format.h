/* The header of a profile image and the core's own records, as spec/profile-format.md defines them. */
#ifndef RSINST_FORMAT_H
#define RSINST_FORMAT_H

#include "core/clock.h"
#include "rsinst_records.h"
#include "rsinst_trace.h"

enum { FORMAT_VERSION = 2, RECORD_ALIGNMENT = 64 };
enum { IMAGE_OF_CHILD = 1, IMAGE_FULL = 2, IMAGE_FROM_NODE = 4 };
enum { STATE_OPEN, STATE_EXITED, STATE_DIED };
enum { MPI_NOT_STARTED, MPI_STARTED, MPI_FINALIZED };
enum { REGION_WAS_STOPPED = 1, REGION_EXCLUDED = 2, REGION_OF_FIBER = 4 };
enum { BUFFER_IS_LAST = 1, CHUNK_MAGIC = 0x53545645, PARCEL_MAGIC = 0x4c435250 };
enum { SNAPSHOT_SLOTS = 4 };

/* Whether the keeper may write to an image, is doing so, or may no longer. */
enum { TURN_FREE, TURN_OF_KEEPER, TURN_OVER };

/* What a process and its keeper tell each other. Readers ignore it. */
struct image_own {
    struct clock clock;
    uint64_t trace_size; /* of the whole chunks in its trace file */
    uint64_t trace_sent;
    uint64_t birth;  /* the start of the process, as /proc has it */
    uint32_t member; /* its number in the roster */
    uint8_t turn;
    bool is_on_node;
    bool is_taken_on;
    char unused[17];
};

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
    int32_t exit_status; /* -1 if unknown */
    uint32_t unmeasured_children;
    uint64_t checksum;
    uint64_t last_parcel;
    uint64_t memory_peak;
    uint64_t page_faults;
    uint64_t resident;
    uint32_t processor_time; /* in hundredths of a second */
    uint32_t history;        /* its id */
    struct image_own own;
};

struct block_record {
    struct record_head head;
    uint32_t thread;
    uint32_t last_record; /* its id */
    char reserved[48];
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

struct longest_record {
    struct record_head head;
    uint32_t node_id;
    uint32_t unused;
    uint64_t end_tick;
    uint64_t ticks;
    char reserved[16];
    struct link link;
};

struct chunk_head {
    uint32_t magic;
    uint32_t thread;
    uint32_t number;
    uint32_t length;
};

struct parcel_head {
    uint32_t magic;
    uint32_t pid;
    uint64_t length;
    uint64_t previous;
};

struct snapshot_slot {
    uint64_t sequence;
    uint64_t offset;
    uint64_t length;
    uint64_t capacity;
    uint64_t profile_length;
    int64_t time;
    uint64_t checksum;
    uint64_t reserved;
};

struct snapshot_head {
    char magic[8];
    uint32_t version;
    uint32_t reserved;
    char boot_id[48];
    struct snapshot_slot slots[SNAPSHOT_SLOTS];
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
_Static_assert(sizeof(struct image_header) == 256 && offsetof(struct image_header, own) == 160, "header");
_Static_assert(sizeof(struct snapshot_head) == 64 + SNAPSHOT_SLOTS * 64 && sizeof(struct parcel_head) == 24,
               "node's files");
_Static_assert(sizeof(struct block_record) == 64 && offsetof(struct text_record, text) == 16, "block and text");
_Static_assert(sizeof(struct value_record) == 64 && sizeof(struct peer_record) == 64, "value and peer");

#endif
