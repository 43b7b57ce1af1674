/* The bytes of point-to-point, one-sided and file operations, and how any transfer is booked. */
#include "state.h"

#define BYTES(name) RSINST_RECORD("metric", "uint64", name, "bytes")

static struct {
    rsinst_site out, in;
} metrics[] = {
    [RSINST_MPI_MESSAGE] = {BYTES("bytes_sent"), BYTES("bytes_received")},
    [RSINST_MPI_WINDOW] = {BYTES("bytes_put"), BYTES("bytes_get")},
    [RSINST_MPI_FILE] = {BYTES("io_bytes_written"), BYTES("io_bytes_read")},
};

static void book_in(struct rsinst_node *node, const rsinst_transfer *transfer, uint64_t bytes)
{
    if (bytes)
        rsinst_add_bytes_in(node, &metrics[transfer->channel].in, bytes, transfer->channel == RSINST_MPI_MESSAGE);
}

void rsinst_mpi_book(struct rsinst_node *node, const rsinst_transfer *transfer)
{
    uint64_t in = transfer->arrival == RSINST_MPI_AT_START ? transfer->in : 0;
    if (transfer->out)
        rsinst_add_bytes_out(node, &metrics[transfer->channel].out, transfer->out,
                             transfer->channel == RSINST_MPI_MESSAGE);
    book_in(node, transfer, in);
    if (transfer->block)
        rsinst_add_size(node, transfer->block - 1);
    else if (transfer->has_peer || transfer->out || in)
        rsinst_add_size(node, transfer->out ? transfer->out : in);
    if (transfer->has_peer)
        rsinst_add_message(node, transfer->peer, transfer->out);
    if (transfer->envelope.communicator)
        rsinst_mpi_trace_start(*transfer);
    if (transfer->channel == RSINST_MPI_WINDOW && transfer->has_peer)
        rsinst_trace_put(transfer->peer, transfer->out);
    if (transfer->channel == RSINST_MPI_WINDOW && transfer->in)
        rsinst_trace_get(transfer->peer, transfer->in);
}

/* Libraries keep a status's length in bytes, so MPI_BYTE fits whichever type was received, even one freed since. */
static uint64_t bytes_in(const MPI_Status *status)
{
    int small = 0;
    PMPI_Get_count(status, MPI_BYTE, &small);
    MPI_Count bytes = small;
    if (small == MPI_UNDEFINED)
        PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
}

void rsinst_mpi_book_arrival(struct rsinst_node *node, const rsinst_transfer *transfer, const MPI_Status *status)
{
    uint64_t bytes = transfer->in;
    int cancelled = 0;
    if (transfer->arrival == RSINST_MPI_IN_STATUS) {
        /* File operations set nothing but the length. */
        if (transfer->channel == RSINST_MPI_MESSAGE)
            PMPI_Test_cancelled(status, &cancelled);
        bytes = cancelled ? 0 : bytes_in(status);
    }
    book_in(node, transfer, bytes);
    /* A call that also sends has the size of that message. A receive from MPI_PROC_NULL has none. */
    bool is_empty_message = !cancelled && transfer->arrival == RSINST_MPI_IN_STATUS &&
                            transfer->channel == RSINST_MPI_MESSAGE && status->MPI_SOURCE >= 0;
    if (!transfer->has_peer && (bytes || is_empty_message))
        rsinst_add_size(node, bytes);
    if (transfer->envelope.receives)
        rsinst_mpi_trace_arrival(*transfer, status, bytes, cancelled);
}

void rsinst_mpi_book_blocking(struct rsinst_node *node, const rsinst_transfer *transfer,
                              const struct rsinst_mpi_binding *binding, const void *status)
{
    MPI_Status room;
    rsinst_mpi_book(node, transfer);
    if (transfer->arrival != RSINST_MPI_AT_START)
        rsinst_mpi_book_arrival(node, transfer, binding->status_at(status, 0, &room));
}

static uint64_t traced_name(MPI_Comm comm)
{
    return rsinst_mpi_process->is_traced ? rsinst_mpi_name_of(comm) : 0;
}

rsinst_transfer rsinst_mpi_send(rsinst_blocks data, int destination, int tag, MPI_Comm comm)
{
    if (destination == MPI_PROC_NULL)
        return (rsinst_transfer){0};
    uint64_t name = traced_name(comm);
    return (rsinst_transfer){
        .out = rsinst_mpi_block_bytes(data, 0),
        .peer = rsinst_mpi_comm_peer(comm, destination),
        .has_peer = true,
        .envelope = {.communicator = name, .destination = destination, .tag = tag, .sends = name != 0},
    };
}

/* Partitioned transfers match only each other, and are not traced as messages. */
rsinst_transfer rsinst_mpi_send_partitions(int partitions, rsinst_blocks data, int destination, MPI_Comm comm)
{
    rsinst_transfer transfer = rsinst_mpi_send(data, destination, 0, comm);
    transfer.out *= (uint64_t)partitions;
    transfer.envelope = (struct rsinst_mpi_envelope){0};
    return transfer;
}

rsinst_transfer rsinst_mpi_receive_probed(uint64_t communicator)
{
    return (rsinst_transfer){
        .arrival = RSINST_MPI_IN_STATUS,
        .envelope = {.communicator = communicator, .receives = communicator != 0},
    };
}

rsinst_transfer rsinst_mpi_receive_partitions(void)
{
    return rsinst_mpi_receive_probed(0);
}

rsinst_transfer rsinst_mpi_receive(int source, MPI_Comm comm)
{
    return rsinst_mpi_receive_probed(source == MPI_PROC_NULL ? 0 : traced_name(comm));
}

rsinst_transfer rsinst_mpi_send_receive(rsinst_blocks data, int destination, int tag, int source, MPI_Comm comm)
{
    rsinst_transfer transfer = rsinst_mpi_send(data, destination, tag, comm);
    transfer.arrival = RSINST_MPI_IN_STATUS;
    transfer.envelope.communicator = traced_name(comm);
    transfer.envelope.receives = transfer.envelope.communicator && source != MPI_PROC_NULL;
    return transfer;
}

rsinst_transfer rsinst_mpi_post_both(rsinst_blocks send, int destination, int tag, rsinst_blocks receive, int source,
                                     int source_tag, MPI_Comm comm)
{
    rsinst_transfer transfer = rsinst_mpi_send_receive(send, destination, tag, source, comm);
    transfer.envelope.source = source;
    transfer.envelope.source_tag = source_tag;
    /* MPICH leaves the status of MPI_Isendrecv unset, so the buffer's size is all that can be known. */
#ifdef MPICH
    transfer.arrival = RSINST_MPI_AT_END;
#endif
    transfer.in = source == MPI_PROC_NULL ? 0 : rsinst_mpi_block_bytes(receive, 0);
    return transfer;
}

rsinst_transfer rsinst_mpi_put(rsinst_blocks data, int target, MPI_Win win)
{
    if (target == MPI_PROC_NULL)
        return (rsinst_transfer){0};
    return (rsinst_transfer){
        .channel = RSINST_MPI_WINDOW,
        .out = rsinst_mpi_block_bytes(data, 0),
        .peer = rsinst_mpi_win_peer(win, target),
        .has_peer = true,
    };
}

rsinst_transfer rsinst_mpi_get(rsinst_blocks data, int target, MPI_Win win)
{
    if (target == MPI_PROC_NULL)
        return (rsinst_transfer){0};
    return (rsinst_transfer){
        .channel = RSINST_MPI_WINDOW,
        .in = rsinst_mpi_block_bytes(data, 0),
        .peer = rsinst_mpi_process->is_traced ? rsinst_mpi_win_peer(win, target) : -1,
    };
}

rsinst_transfer rsinst_mpi_fetch(rsinst_blocks origin, rsinst_blocks result, MPI_Op op, int target, MPI_Win win)
{
    rsinst_transfer fetched = rsinst_mpi_get(result, target, win);
    if (op == MPI_NO_OP)
        return fetched;
    rsinst_transfer transfer = rsinst_mpi_put(origin, target, win);
    transfer.in = fetched.in;
    return transfer;
}

rsinst_transfer rsinst_mpi_swap(rsinst_blocks data, int target, MPI_Win win)
{
    return rsinst_mpi_fetch(data, data, MPI_REPLACE, target, win);
}

rsinst_transfer rsinst_mpi_read(void)
{
    return (rsinst_transfer){.channel = RSINST_MPI_FILE, .arrival = RSINST_MPI_IN_STATUS};
}

rsinst_transfer rsinst_mpi_write(rsinst_blocks data)
{
    return (rsinst_transfer){.channel = RSINST_MPI_FILE, .out = rsinst_mpi_block_bytes(data, 0)};
}
