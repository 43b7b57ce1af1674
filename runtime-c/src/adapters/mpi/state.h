/* What the adapter's files share with each other. */
#ifndef RSINST_MPI_STATE_H
#define RSINST_MPI_STATE_H

#include "memory.h"
#include "rsinst_trace.h"
#include "wrappers.h"

#pragma GCC visibility push(hidden)

struct rsinst_mpi_process {
    struct rsinst_mpi_map types, comms, windows, requests;
    /* How often the program's error handlers have run, and each thread's last error. */
    atomic_ulong handled_errors;
    struct rsinst_mpi_map last_errors;
    atomic_bool world_is_open, is_described;
    /* For a trace: the names of communicators and of probed messages' communicators, and the sets of ranks. */
    atomic_bool is_traced;
    struct rsinst_mpi_map identities, probed, identity_groups;
    _Atomic uint64_t last_request;
    /* Every session that was ever opened. */
    struct rsinst_mpi_session *_Atomic sessions;
};

/* A new handle for the group of all ranks of the launch, or MPI_GROUP_NULL. */
MPI_Group rsinst_mpi_world_group(void);

/* This process's place in a communicator. */
struct rsinst_mpi_shape {
    int rank, size;
    /* The ranks that it exchanges data with: the remote group of an intercommunicator, otherwise all. */
    int peers;
    bool is_inter;
};

struct rsinst_mpi_shape rsinst_mpi_shape_of(MPI_Comm comm);

void rsinst_mpi_forget_shape(MPI_Comm comm);

/* A communicator's name in the trace, or 0 if it can have none. */
uint64_t rsinst_mpi_name_of(MPI_Comm comm);

/* Events of a transfer whose envelope has a communicator (events.c). A send ends once, however often it is asked.
 * Transfers go by value, so that an untraced call can keep its own in registers. */
uint64_t rsinst_mpi_new_request(void);
void rsinst_mpi_trace_start(rsinst_transfer transfer);
void rsinst_mpi_trace_arrival(rsinst_transfer transfer, const MPI_Status *status, uint64_t bytes, bool is_cancelled);
void rsinst_mpi_trace_send_end(rsinst_transfer *kept, uint64_t request, bool is_cancelled);
void rsinst_mpi_trace_freed(const rsinst_transfer *kept);

/* The class of a code that a call has returned or a handler has got. */
int rsinst_mpi_class_of(int result);

/* A peer's rank in MPI_COMM_WORLD, or -1 if it is not there. */
int rsinst_mpi_comm_peer(MPI_Comm comm, int rank);
int rsinst_mpi_win_peer(MPI_Win win, int rank);

/* The bytes in the block for one peer. */
uint64_t rsinst_mpi_block_bytes(rsinst_blocks blocks, int peer);

/* Books what came in when a transfer completed. */
void rsinst_mpi_book_arrival(struct rsinst_node *node, const rsinst_transfer *transfer, const MPI_Status *status);

#pragma GCC visibility pop

#endif
