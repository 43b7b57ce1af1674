/* What the wrappers call, which are generated from spec/mpi-functions.txt.
 *
 * MPI is asked about a call's arguments only after the call has succeeded, and only about those that were significant
 * in it. So the adapter raises no error that the program would not have had. */
#ifndef RSINST_MPI_WRAPPERS_H
#define RSINST_MPI_WRAPPERS_H

#include <mpi.h>

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

/* A user's first link waits while hundreds of wrappers are compiled, so only a few are optimised. */
#define RSINST_MPI_FREQUENT __attribute__((flatten))
#ifdef __clang__
#define RSINST_MPI_RARE __attribute__((optnone))
#else
#define RSINST_MPI_RARE __attribute__((optimize(0)))
#endif

/* Forwarding (forward.c) */

typedef void (*rsinst_mpi_function)(void);

/* One wrapped symbol. */
struct rsinst_mpi_entry {
    rsinst_site site;
    /* The name to look up at run time, or null if `linked` is the function to call. */
    const char *symbol;
    rsinst_mpi_function wrapper;
    /* A function of the library. The reference keeps the linker from dropping a library whose symbols we define. */
    rsinst_mpi_function linked;
    _Atomic(rsinst_mpi_function) next;
};

/* Makes `entry->next` callable and opens the region. `caller` is the wrapper's return address. Returns null if the
 * visit is not recorded. */
struct rsinst_node *rsinst_mpi_enter(struct rsinst_mpi_entry *entry, const void *caller);

static inline void rsinst_mpi_leave(struct rsinst_node *const *node)
{
    if (*node)
        link_with_rsinst_exit(*node);
}

/* Closes the region at the end of a wrapper, also when an error handler throws a C++ exception through it. */
#define RSINST_MPI_SCOPED __attribute__((cleanup(rsinst_mpi_leave)))

/* A program that throws has the unwinder, and others must not come to need it. */
__asm__(".weak _Unwind_Resume, __gcc_personality_v0");

/* What all copies of the adapter in this process share; null if the process is not measured. Valid after the first
 * rsinst_mpi_enter. Rules and hooks need it. */
extern struct rsinst_mpi_process *_Atomic rsinst_mpi_process;

/* Pauses or resumes for a call of MPI_Pcontrol, whose visit is counted either way (control.c). */
void rsinst_mpi_control(struct rsinst_node **node, struct rsinst_mpi_entry *entry, const void *caller, int level);

/* Errors (errors.c) */

/* The function to give the library in place of one of the program's error handlers. */
void *rsinst_mpi_stand_in(void *handler);

/* Before a call: the value for rsinst_mpi_outcome. */
unsigned long rsinst_mpi_errors_so_far(void);

/* The code that a call has returned or, if that is MPI_SUCCESS, the one that a handler got during the call. */
int rsinst_mpi_outcome(int code, unsigned long errors);

/* Bindings (binding_c.c, binding_fortran.c) */

/* How a language passes handles, integers and statuses. */
struct rsinst_mpi_binding {
    MPI_Datatype (*type_at)(const void *types, int index);
    MPI_Request (*request_at)(const void *requests, int index);
    int (*integer_at)(const void *integers, int index);
    bool (*is_ignored)(const void *statuses);
    /* Returns a C status, which may be in `room`. */
    const MPI_Status *(*status_at)(const void *statuses, int index, MPI_Status *room);
    /* What MPI_Waitany and its kin call the first request. */
    int (*first_index)(void);
    /* Whether the statuses of a call that failed tell which of its requests succeeded. */
    bool has_error_statuses;
};

extern const struct rsinst_mpi_binding rsinst_mpi_c, rsinst_mpi_fortran, rsinst_mpi_f08, rsinst_mpi_ilp64;

/* The standard ABI has no Fortran types; its handles convert to and from `int`. */
#ifdef MPI_ABI
typedef int MPI_Fint;
#define RSINST_MPI_F2C(kind, handle) P##kind##_fromint((int)(handle))
#define RSINST_MPI_C2F(kind, handle) P##kind##_toint(handle)
#else
#define RSINST_MPI_F2C(kind, handle) P##kind##_f2c((MPI_Fint)(handle))
#define RSINST_MPI_C2F(kind, handle) P##kind##_c2f(handle)
#endif

/* Room for one status of any binding. */
union rsinst_mpi_status {
    MPI_Status c;
    int64_t ilp64[5];
    char fortran[2 * sizeof(MPI_Status)];
};

/* An MPI_Count as mpif.h passes it. MPICH 4.0 takes a default integer for the count of a partition. */
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION < 50000000
typedef MPI_Fint rsinst_mpi_fortran_count;
#else
typedef MPI_Count rsinst_mpi_fortran_count;
#endif

bool rsinst_mpi_fortran_in_place(const void *buffer);

/* Counting rules (transfers.c, collectives.c) */

/* The data that a call exchanges with each peer. An array, where given, takes the place of the single value. */
struct rsinst_mpi_blocks {
    MPI_Count count;
    MPI_Datatype type;
    const void *counts;
    size_t count_width;
    const void *types;
    const struct rsinst_mpi_binding *binding;
};

enum rsinst_mpi_channel { RSINST_MPI_MESSAGE, RSINST_MPI_WINDOW, RSINST_MPI_FILE };

/* When and how the incoming bytes are known. */
enum rsinst_mpi_arrival {
    /* `in` is booked at the start. */
    RSINST_MPI_AT_START,
    /* `in` is booked on completion. */
    RSINST_MPI_AT_END,
    /* The status tells on completion. */
    RSINST_MPI_IN_STATUS,
};

/* A persistent request is idle or started. MPICH repeats the last status for an idle partitioned receive. */
enum rsinst_mpi_activity { RSINST_MPI_ONCE, RSINST_MPI_IDLE, RSINST_MPI_STARTED };

/* What a trace needs to know of a point-to-point operation. Without a communicator's name it is not traced. */
struct rsinst_mpi_envelope {
    uint64_t communicator;
    uint64_t request; /* even, and 0 for a blocking call */
    int destination, tag;
    int source, source_tag; /* where no status will tell */
    bool sends, receives;
};

/* What one operation moves. For a request, only the fields that `keep` in requests.c names are remembered. */
struct rsinst_mpi_transfer {
    uint64_t out, in;
    /* Of a collective operation: 1 more than the bytes of one rank's block. Otherwise 0. */
    uint64_t block;
    /* With `has_peer`, the rank in MPI_COMM_WORLD that `out` goes to. */
    int peer;
    bool has_peer;
    unsigned char channel, arrival, activity;
    struct rsinst_mpi_envelope envelope;
    struct rsinst_mpi_transfer *kept; /* of a watch's copy: the request's entry */
};

typedef const struct rsinst_mpi_blocks *rsinst_blocks;
typedef struct rsinst_mpi_transfer rsinst_transfer;

rsinst_transfer rsinst_mpi_send(rsinst_blocks data, int destination, int tag, MPI_Comm comm);
rsinst_transfer rsinst_mpi_send_partitions(int partitions, rsinst_blocks data, int destination, MPI_Comm comm);
rsinst_transfer rsinst_mpi_receive(int source, MPI_Comm comm);
rsinst_transfer rsinst_mpi_receive_probed(uint64_t communicator);
rsinst_transfer rsinst_mpi_receive_partitions(void);
rsinst_transfer rsinst_mpi_send_receive(rsinst_blocks data, int destination, int tag, int source, MPI_Comm comm);
rsinst_transfer rsinst_mpi_post_both(rsinst_blocks send, int destination, int tag, rsinst_blocks receive, int source,
                                     int source_tag, MPI_Comm comm);

rsinst_transfer rsinst_mpi_put(rsinst_blocks data, int target, MPI_Win win);
rsinst_transfer rsinst_mpi_get(rsinst_blocks data, int target, MPI_Win win);
rsinst_transfer rsinst_mpi_fetch(rsinst_blocks origin, rsinst_blocks result, MPI_Op op, int target, MPI_Win win);
rsinst_transfer rsinst_mpi_swap(rsinst_blocks data, int target, MPI_Win win);

rsinst_transfer rsinst_mpi_read(void);
rsinst_transfer rsinst_mpi_write(rsinst_blocks data);

rsinst_transfer rsinst_mpi_broadcast(rsinst_blocks data, int root, MPI_Comm comm);
rsinst_transfer rsinst_mpi_scatter(bool in_place, rsinst_blocks send, rsinst_blocks receive, int root, MPI_Comm comm);
rsinst_transfer rsinst_mpi_gather(bool in_place, rsinst_blocks send, rsinst_blocks receive, int root, MPI_Comm comm);
rsinst_transfer rsinst_mpi_all_gather(bool in_place, rsinst_blocks send, rsinst_blocks receive, MPI_Comm comm);
rsinst_transfer rsinst_mpi_all_to_all(bool in_place, rsinst_blocks send, rsinst_blocks receive, MPI_Comm comm);
rsinst_transfer rsinst_mpi_all_reduce(bool in_place, rsinst_blocks data, MPI_Comm comm);
rsinst_transfer rsinst_mpi_reduce_scatter(bool in_place, rsinst_blocks data, MPI_Comm comm);
rsinst_transfer rsinst_mpi_scan(bool in_place, rsinst_blocks data, MPI_Comm comm);
rsinst_transfer rsinst_mpi_exclusive_scan(rsinst_blocks data, MPI_Comm comm);
rsinst_transfer rsinst_mpi_neighbours(rsinst_blocks send, rsinst_blocks receive, MPI_Comm comm);

/* Books what is known of a transfer when it starts. */
void rsinst_mpi_book(struct rsinst_node *node, const rsinst_transfer *transfer);

/* Books a blocking transfer. */
void rsinst_mpi_book_blocking(struct rsinst_node *node, const rsinst_transfer *transfer,
                              const struct rsinst_mpi_binding *binding, const void *status);

/* A receive that fails for want of room has still taken its message, which a trace must know to match the later ones.
 * The first is false unless the process is traced. Only C's statuses are filled after an error. */
bool rsinst_mpi_is_traced_truncation(int result);
void rsinst_mpi_trace_truncated(const rsinst_transfer *transfer, const MPI_Status *status);

/* The blocking collective operations, numbered as in a trace. */
enum rsinst_mpi_operation {
    RSINST_MPI_BARRIER,
    RSINST_MPI_BCAST,
    RSINST_MPI_GATHER,
    RSINST_MPI_GATHERV,
    RSINST_MPI_SCATTER,
    RSINST_MPI_SCATTERV,
    RSINST_MPI_ALLGATHER,
    RSINST_MPI_ALLGATHERV,
    RSINST_MPI_ALLTOALL,
    RSINST_MPI_ALLTOALLV,
    RSINST_MPI_ALLTOALLW,
    RSINST_MPI_ALLREDUCE,
    RSINST_MPI_REDUCE,
    RSINST_MPI_REDUCE_SCATTER,
    RSINST_MPI_SCAN,
    RSINST_MPI_EXSCAN,
    RSINST_MPI_REDUCE_SCATTER_BLOCK,
};

/* Traces one of them. The transfer may be null, and the root is MPI_PROC_NULL where there is none. */
void rsinst_mpi_meet(enum rsinst_mpi_operation operation, int root, MPI_Comm comm, const rsinst_transfer *transfer);

/* Requests (requests.c) */

/* Books a non-blocking transfer's start, if there is a node, and remembers the rest. */
void rsinst_mpi_posted(struct rsinst_node *node, rsinst_transfer *transfer, MPI_Request request);

/* Remembers the transfer of a persistent request. */
void rsinst_mpi_prepared(const rsinst_transfer *transfer, MPI_Request request);

enum { RSINST_MPI_FEW_REQUESTS = 16 };

/* Kept apart from the watch, which can stay in registers only while the library has no pointer into it. */
struct rsinst_mpi_room {
    rsinst_transfer transfers[RSINST_MPI_FEW_REQUESTS];
    union rsinst_mpi_status statuses[RSINST_MPI_FEW_REQUESTS];
};

/* What a call that starts or may complete requests must know afterwards, when their handles may be gone. The wrapper
 * gives the first four, and zeroes the rest. */
struct rsinst_mpi_watch {
    const struct rsinst_mpi_binding *binding;
    struct rsinst_mpi_room *room;
    int count;
    const void *requests;
    /* A transfer for each request, or null if nothing is to be booked for any. */
    rsinst_transfer *transfers;
    void *statuses;
    struct rsinst_mpi_scratch *scratch;
};

/* Before and after a call that starts persistent requests. The node may be null. */
void rsinst_mpi_watch_starts(struct rsinst_mpi_watch *watch);
void rsinst_mpi_book_starts(struct rsinst_node *node, struct rsinst_mpi_watch *watch, int result);

/* Before a call that may complete requests. Returns the statuses to pass on: the program's, or ours if it ignores
 * some that we need. */
void *rsinst_mpi_watch(struct rsinst_mpi_watch *watch, void *statuses);

/* After that call. The last three are its output parameters, or null where it has none. */
void rsinst_mpi_completed(struct rsinst_node *node, struct rsinst_mpi_watch *watch, int result, const void *flag,
                          const void *outcount, const void *indices);

/* Hooks (process.c, groups.c, requests.c). They run for unrecorded visits too, so once for each layer that a call
 * passes through, and must bear repeating. */

void rsinst_mpi_world_started(void);
void rsinst_mpi_world_ended(void);
#ifdef MPI_SESSION_NULL
void rsinst_mpi_session_started(MPI_Session session);
void rsinst_mpi_session_ending(MPI_Session session);
void rsinst_mpi_session_ended(void);
#endif

/* A call has made a communicator, or has begun to copy one. */
void rsinst_mpi_made_comm(MPI_Comm comm);
void rsinst_mpi_copying_comm(MPI_Comm comm, MPI_Comm original);

/* Keep the name of a message's communicator from its probe until its receipt. */
void rsinst_mpi_probed(MPI_Message message, MPI_Comm comm);
uint64_t rsinst_mpi_probed_in(MPI_Message message);

/* Drop what is known about a handle, whose value the library may use for another object. */
void rsinst_mpi_forget_comm(MPI_Comm comm);
void rsinst_mpi_forget_win(MPI_Win win);
void rsinst_mpi_forget_request(MPI_Request request);
void rsinst_mpi_freeing_request(MPI_Request request);

#pragma GCC visibility pop

#endif
