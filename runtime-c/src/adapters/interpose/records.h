/* The records of the io, heap and pthread modules, as spec/profile-format.md defines them. */
#ifndef RSINST_INTERPOSE_RECORDS_H
#define RSINST_INTERPOSE_RECORDS_H

#include "rsinst_records.h"

enum { TYPE_FILE = 40, TYPE_HEAP, TYPE_BLOCKS, TYPE_COURSE, TYPE_OVERRUN, TYPE_HOLDER };

enum { FILE_BY_POSIX = 1, FILE_BY_STDIO = 2, FILE_BY_MPI = 4 };
enum operation { OPERATION_READ, OPERATION_WRITE, OPERATION_OTHER, OPERATIONS };

struct file_record {
    struct record_head head;
    uint64_t opens;
    struct {
        uint64_t calls;
        uint64_t bytes;
        uint64_t ticks;
    } operations[OPERATIONS];
    char name[];
};

enum { HEAP_SETTLED = 1, HEAP_GUARDED = 2 };

struct heap_record {
    struct record_head head;
    uint64_t in_use;
    uint64_t peak;
    uint64_t peak_tick;
    uint64_t unguarded;
};

/* What one call path has allocated, and nobody has freed. */
struct blocks_record {
    struct record_head head;
    uint32_t node_id;
    uint32_t unused;
    uint64_t bytes;
    uint64_t count;
    /* `bytes` when the heap reached `peak_seen`. A later peak has seen no change here. */
    uint64_t at_peak;
    uint64_t peak_seen;
    struct link link;
};

struct course_point {
    uint64_t tick;
    uint64_t before;
    uint64_t highest;
};

enum { COURSE_POINTS = 21 };

struct course_record {
    struct record_head head;
    struct course_point points[COURSE_POINTS];
};

enum { OVERRUN_FAULTED = 1, OVERRUN_SEEN_AT_EXIT = 2 };

struct overrun_record {
    struct record_head head;
    uint32_t node_id;
    uint32_t allocation_id;
    uint64_t size;
    uint64_t offset;
    uint64_t count;
};

/* The waiting of others that one call path is to blame for. */
struct holder_record {
    struct record_head head;
    uint32_t node_id;
    uint32_t unused;
    uint64_t waits;
    uint64_t ticks;
    char reserved[16];
    struct link link;
};

_Static_assert(offsetof(struct file_record, name) == 88 && sizeof(struct course_record) == 512, "file and course");
_Static_assert(sizeof(struct node_record) == 64 && offsetof(struct blocks_record, link) == 48 &&
                   offsetof(struct holder_record, link) == 48,
               "records of a node");

#endif
