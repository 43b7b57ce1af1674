/* Queues, and the commands in them whose time on the device is not known yet. */
#ifndef RSINST_OPENCL_PENDING_H
#define RSINST_OPENCL_PENDING_H

#include "adapters/opencl/interface.h"

#pragma GCC visibility push(hidden)

enum { LONGEST_PROPERTY_LIST = 32 };

/* What the program must see of a queue on which the module has turned profiling on. */
struct disguise {
    bool is_worn;
    size_t property_count; /* with the closing 0; none if the program gave no list */
    uint64_t properties[LONGEST_PROPERTY_LIST];
};

/* Notes a new queue. Its handle may be that of one which has been released. */
void rsinst_opencl_created(word queue, const struct disguise *disguise);

/* The queue's disguise if it wears one, or null. */
struct disguise *rsinst_opencl_disguise_of(word queue);

struct command {
    word event;               /* the module holds one reference to it */
    struct rsinst_node *node; /* gets its time */
    /* The ticks between which the driver has stamped it as queued. */
    uint64_t before;
    uint64_t after;
};

/* Books the command's time once it has finished. Without `is_retained`, the event is the program's. */
void rsinst_opencl_watch(word queue, struct command command, bool is_retained);

/* Books what has finished at the front of every queue, and all that has in `finished`, which may be null. */
void rsinst_opencl_collect(word finished);

#pragma GCC visibility pop

#endif
