/* The records of MPI's call sites (spec/profile-format.md). */
#ifndef RSINST_CALL_SITES_H
#define RSINST_CALL_SITES_H

#include "rsinst_records.h"

struct call_record {
    struct record_head head;
    uint32_t node_id;
    uint32_t frame_id;
    uint64_t visits;
    uint64_t time;
    uint64_t since; /* while it is its node's latest site: 1 more than the node's time when it became so */
    uint64_t sent;
    uint64_t received;
    uint64_t other_bytes;

    /* The rest is the runtime's own. */
    struct link link;
    struct call_record *next; /* what followed it the last time */
    struct size_record *size; /* the latest of each */
    struct value_record *bytes_out;
    struct value_record *bytes_in;
    struct peer_record *peer;
    uint32_t id;
    char unused[4];
};

struct size_record {
    struct record_head head;
    uint32_t call_id;
    uint32_t exponent;
    uint64_t count;

    /* The rest is the runtime's own. */
    uint64_t least; /* of its sizes, */
    uint64_t range; /* and how much larger they may be */
    char unused[8];
    struct link link;
};

_Static_assert(sizeof(struct call_record) == 128 && sizeof(struct size_record) == 64, "call and size");

#endif
