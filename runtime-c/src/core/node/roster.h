/* The roster: what the processes of one run share on one node. It is a file in a folder of the node's own, beside an
 * image or a link to one for each member. Locks on its bytes tell who lives, because the kernel ends them with their
 * holder, however that ends. */
#ifndef RSINST_ROSTER_H
#define RSINST_ROSTER_H

#include "core/process.h"
#include "rsinst_text.h"

#pragma GCC visibility push(hidden)

#define ROSTER_NAME "roster"
#define CLAIMS_NAME "claims"

/* The bytes that are locked. */
enum roster_lock {
    LOCK_OF_CHANGES, /* held to join, and to remove the folder */
    LOCK_OF_KEEPER,
    LOCK_OF_RANKS,   /* shared by the members that are no children */
    LOCK_OF_LEAVING, /* shared by those who have ended and may have to deliver, so that the folder is not abandoned */
    LOCK_OF_MEMBERS, /* one byte for each, from here on */
};

/* How far the node's files in the run's folder have got. Whoever takes a keeper's place goes on from here. */
struct delivery {
    char name[96]; /* of the files, without their endings; empty unless there is a snapshot file */
    uint64_t profile_length;
    uint64_t trace_length;
    uint64_t claims_length;
    uint64_t snapshot_length;
    int64_t flushed_at;
    uint8_t latest;     /* slots of the snapshot file */
    uint8_t flushed[2]; /* the latest two that were sent on their way to the server */
    struct snapshot_head head;
};

struct roster {
    int64_t founded; /* tells it from an earlier one in the same place */
    bool is_ready;
    bool is_on_node; /* where its founder keeps its image */
    bool is_closed;
    bool has_warned;
    bool lacks_folder; /* the file system did not answer its founder, so the keeper must make the run's folder */
    bool was_deleted;  /* that folder */
    uint32_t members;  /* ever */
    int keeper_pid;
    int keeper_files;  /* above its highest descriptor */
    uint32_t rounds;   /* that the keeper has finished; a futex */
    uint32_t progress; /* counts its writes */
    int error;         /* why the latest round could not deliver everything */
    int trace_error;
    uint64_t trace_backlog; /* bytes that wait on the node */
    struct delivery delivery;
};

/* The folder that holds the folders of rosters; empty if there is none. */
const char *rsinst_node_parent(void);

/* Whether that may hold more folders than so many. It is cheaper than looking for them. */
bool rsinst_may_have_rosters(const char *node_parent, unsigned known);

/* Whether this node has a roster for the place's run. */
bool rsinst_roster_exists(struct place *place);

/* Opens the roster of the process's run, which it makes if need be, and keeps others out. May return null. */
struct roster *rsinst_roster_enter(struct process *process);

/* Having entered: makes the process a member for as long as it lives, and the keeper's charge. */
void rsinst_roster_enrol(struct process *process);

/* Lets others in again. A roster that nobody has joined goes. */
void rsinst_roster_leave(struct process *process);

/* The name of a member's file in the node's folder. */
void rsinst_append_member_name(struct text *text, const struct roster *roster, uint32_t number, const char *ending);

/* Opens a file of the process to read and write. If it has been deleted or moved, the keeper may still have it. */
int rsinst_reopen(const struct process *process, const char *folder, const char *name);

/* Opens the roster that the process is a member of. */
int rsinst_roster_reopen(const struct process *process);

/* These use neither libc nor static data. `command` is F_OFD_SETLK or F_OFD_SETLKW, and a `count` of 0 means all
 * further bytes. A lock that is held through `file` itself is not seen. */
bool rsinst_lock(int file, int command, int type, uint64_t first, uint64_t count);
bool rsinst_is_locked(int file, uint64_t first, uint64_t count);

/* Removes an open folder of a roster, with its files. */
void rsinst_remove_node_folder(int folder, int parent, const char *path);

/* Removes the folders that runs of the same user have left when all their processes were killed. */
void rsinst_remove_abandoned_folders(const char *node_parent);

#pragma GCC visibility pop

#endif
