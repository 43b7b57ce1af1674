/* The members of a roster as the keeper sees them. Nothing here uses libc or static data. */
#ifndef RSINST_MEMBERS_H
#define RSINST_MEMBERS_H

#include "core/node/roster.h"

#pragma GCC visibility push(hidden)

/* Memory that grows, and may move as it does. */
struct buffer {
    char *bytes;
    size_t size;
    size_t capacity;
};

/* Adds to a buffer's size, and returns the new part or null. */
void *rsinst_extend(struct buffer *buffer, size_t size);
void rsinst_release(struct buffer *buffer);

/* A member whose image is still in the keeper's care. */
struct member {
    uint32_t number;
    int image; /* open files */
    int trace;
    struct image_header *header;
    struct clock clock; /* as the keeper must read it */
    /* For its history. */
    struct buffer known;
    uint64_t next_stretch; /* a tick */
    uint64_t peak;         /* of its resident size so far, */
    uint64_t highest;      /* and in this stretch */
    bool has_ended;
    bool is_delivered;
};

/* What the holder of the keeper's lock works with. */
struct keeper {
    struct place *place;
    struct roster *roster;
    int folder; /* the node's */
    int file;   /* the roster, which holds the lock */
    struct buffer members;
    uint32_t met;        /* the members below this number */
    uint32_t living;     /* at the latest look */
    int skipped;         /* why a member could not be taken on */
    int64_t await_until; /* a member has called exec, and the next program may be measured too */

    int snapshot; /* open files in the run's folder, or -1 */
    int trace;
    struct buffer images;
    struct buffer parcel;
    struct buffer page_sums[SNAPSHOT_SLOTS]; /* what each slot holds, as far as this keeper knows */
};

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is declared here
#define EACH_MEMBER(member, keeper)                                                                                    \
    for (struct member *member = (struct member *)(keeper)->members.bytes;                                             \
         (uintptr_t)member < (uintptr_t)(keeper)->members.bytes + (keeper)->members.size; member++)
// NOLINTEND(bugprone-macro-parentheses)

/* Takes on the new members, looks at those that live, and notes the end of the others. `is_prompt` says that the last
 * of them has ended at this very moment. */
void rsinst_members_inspect(struct keeper *keeper, bool is_prompt);

/* Lets go of the members that have been delivered, with their files on the node; or of all, and leaves the files. */
void rsinst_members_dismiss(struct keeper *keeper, bool is_for_all);

#pragma GCC visibility pop

#endif
