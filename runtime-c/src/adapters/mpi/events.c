/* Puts messages and collective operations into the trace. */
#include "state.h"

#define COMMUNICATOR(name) (name) >> 32, (uint32_t)(name)

/* The receive of a request that also sends has the next number. */
static uint64_t receive_request(const struct rsinst_mpi_envelope *envelope)
{
    return envelope->request ? envelope->request + 1 : 0;
}

__attribute__((noinline)) void rsinst_mpi_trace_start(rsinst_transfer transfer)
{
    const struct rsinst_mpi_envelope *envelope = &transfer.envelope;
    if (envelope->receives && envelope->request)
        RSINST_TRACE_EVENT(RSINST_EVENT_RECEIVE_POSTED, false, receive_request(envelope));
    if (envelope->sends)
        RSINST_TRACE_EVENT(RSINST_EVENT_SEND, false, COMMUNICATOR(envelope->communicator),
                           (uint32_t)envelope->destination, (uint32_t)envelope->tag, transfer.out, envelope->request);
}

__attribute__((noinline)) void rsinst_mpi_trace_arrival(rsinst_transfer transfer, const MPI_Status *status,
                                                        uint64_t bytes, bool is_cancelled)
{
    const struct rsinst_mpi_envelope *envelope = &transfer.envelope;
    bool has_status = transfer.arrival == RSINST_MPI_IN_STATUS;
    int source = has_status ? status->MPI_SOURCE : envelope->source;
    int tag = has_status ? status->MPI_TAG : envelope->source_tag;
    if (source >= 0 && tag >= 0 && !is_cancelled)
        RSINST_TRACE_EVENT(RSINST_EVENT_RECEIVE, true, COMMUNICATOR(envelope->communicator), (uint32_t)source,
                           (uint32_t)tag, bytes, receive_request(envelope));
    else if (envelope->request)
        RSINST_TRACE_EVENT(RSINST_EVENT_REQUEST_DROPPED, true, receive_request(envelope));
}

__attribute__((noinline)) bool rsinst_mpi_is_traced_truncation(int result)
{
    return rsinst_mpi_process->is_traced && rsinst_mpi_class_of(result) == MPI_ERR_TRUNCATE;
}

__attribute__((noinline)) void rsinst_mpi_trace_truncated(const rsinst_transfer *transfer, const MPI_Status *status)
{
    rsinst_mpi_trace_start(*transfer);
    if (transfer->envelope.receives)
        rsinst_mpi_trace_arrival(*transfer, status, 0, false);
}

uint64_t rsinst_mpi_new_request(void)
{
    return atomic_fetch_add_explicit(&rsinst_mpi_process->last_request, 2, memory_order_relaxed) + 2;
}

__attribute__((noinline)) void rsinst_mpi_trace_send_end(rsinst_transfer *kept, uint64_t request, bool is_cancelled)
{
    if (kept && kept->envelope.sends &&
        __atomic_compare_exchange_n(&kept->envelope.request, &request, 0, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        RSINST_TRACE_EVENT(is_cancelled ? RSINST_EVENT_REQUEST_DROPPED : RSINST_EVENT_SEND_DONE, true, request);
}

void rsinst_mpi_trace_freed(const rsinst_transfer *kept)
{
    if (kept->envelope.receives && kept->activity != RSINST_MPI_IDLE)
        RSINST_TRACE_EVENT(RSINST_EVENT_REQUEST_DROPPED, true, receive_request(&kept->envelope));
}

static __attribute__((noinline)) void trace_collective(enum rsinst_mpi_operation operation, int root, MPI_Comm comm,
                                                       uint64_t sent, uint64_t received)
{
    uint64_t name = rsinst_mpi_name_of(comm);
    if (root == MPI_ROOT)
        root = rsinst_mpi_shape_of(comm).rank;
    if (name)
        RSINST_TRACE_EVENT(RSINST_EVENT_COLLECTIVE, true, COMMUNICATOR(name), operation,
                           root < 0 ? 0 : (uint64_t)root + 1, sent, received);
}

void rsinst_mpi_meet(enum rsinst_mpi_operation operation, int root, MPI_Comm comm, const rsinst_transfer *transfer)
{
    if (rsinst_mpi_process->is_traced)
        trace_collective(operation, root, comm, transfer ? transfer->out : 0, transfer ? transfer->in : 0);
}
