/* Carries a transfer from the call that makes a request to the calls that start and complete it.
 *
 * A completed request's entry stays, and the next request with that handle replaces it. Removing it would race with
 * another thread that has been given the handle meanwhile. For the same reason entries are read before the call. */
#include "state.h"

static rsinst_transfer *transfer_of(MPI_Request request)
{
    return rsinst_mpi_find(&rsinst_mpi_process->requests, RSINST_MPI_KEY(request));
}

/* Libraries give one handle to all sends that complete at once, so a send ends when its handle is given again. */
static void end_earlier_send(rsinst_transfer *kept)
{
    if (kept->envelope.request)
        rsinst_mpi_trace_send_end(kept, kept->envelope.request, false);
}

void rsinst_mpi_forget_request(MPI_Request request)
{
    rsinst_transfer *transfer = transfer_of(request);
    if (transfer) {
        end_earlier_send(transfer);
        *transfer = (rsinst_transfer){0};
    }
}

void rsinst_mpi_freeing_request(MPI_Request request)
{
    const rsinst_transfer *transfer = transfer_of(request);
    if (transfer && transfer->envelope.request)
        rsinst_mpi_trace_freed(transfer);
    rsinst_mpi_forget_request(request);
}

static void keep(const rsinst_transfer *transfer, MPI_Request request, enum rsinst_mpi_activity activity)
{
    rsinst_transfer *kept =
        rsinst_mpi_find_or_add(&rsinst_mpi_process->requests, RSINST_MPI_KEY(request), sizeof *transfer);
    if (kept) {
        end_earlier_send(kept);
        /* Field by field: a block copy of what has just been written in pieces would stall the processor. */
        const struct rsinst_mpi_envelope *envelope = &transfer->envelope;
        *kept = (rsinst_transfer){
            .out = transfer->out,
            .in = transfer->in,
            .block = transfer->block,
            .peer = transfer->peer,
            .has_peer = transfer->has_peer,
            .channel = transfer->channel,
            .arrival = transfer->arrival,
            .activity = (unsigned char)activity,
        };
        if (envelope->communicator)
            kept->envelope = *envelope;
    }
}

void rsinst_mpi_prepared(const rsinst_transfer *transfer, MPI_Request request)
{
    keep(transfer, request, RSINST_MPI_IDLE);
}

static void book_start(struct rsinst_node *node, rsinst_transfer *transfer)
{
    transfer->envelope.request = node && transfer->envelope.communicator ? rsinst_mpi_new_request() : 0;
    if (node)
        rsinst_mpi_book(node, transfer);
}

static bool needs_completion(const rsinst_transfer *transfer)
{
    return transfer->arrival != RSINST_MPI_AT_START || transfer->envelope.request;
}

void rsinst_mpi_posted(struct rsinst_node *node, rsinst_transfer *transfer, MPI_Request request)
{
    book_start(node, transfer);
    if (needs_completion(transfer))
        keep(transfer, request, RSINST_MPI_ONCE);
    else
        rsinst_mpi_forget_request(request);
}

/* Finds room for the watch's transfers and for statuses of our own. Returns whether there are requests, and room. */
static bool make_room(struct rsinst_mpi_watch *watch)
{
    if (watch->count <= 0 || !watch->requests)
        return false;
    size_t count = (size_t)watch->count;
    if (count <= RSINST_MPI_FEW_REQUESTS) {
        watch->statuses = watch->room->statuses;
        watch->transfers = watch->room->transfers;
        return true;
    }
    watch->scratch = rsinst_mpi_take_scratch(count * (sizeof(union rsinst_mpi_status) + sizeof(rsinst_transfer)));
    if (!watch->scratch)
        return false;
    watch->transfers = (rsinst_transfer *)watch->scratch->bytes;
    watch->statuses = watch->transfers + count;
    return true;
}

static MPI_Request watched_request(const struct rsinst_mpi_watch *watch, int index)
{
    return watch->binding->request_at(watch->requests, index);
}

void rsinst_mpi_watch_starts(struct rsinst_mpi_watch *watch)
{
    if (!make_room(watch))
        return;
    for (int index = 0; index < watch->count; index++) {
        const rsinst_transfer *transfer = transfer_of(watched_request(watch, index));
        watch->transfers[index] = transfer ? *transfer : (rsinst_transfer){0};
    }
}

void rsinst_mpi_book_starts(struct rsinst_node *node, struct rsinst_mpi_watch *watch, int result)
{
    int started = watch->transfers && result == MPI_SUCCESS ? watch->count : 0;
    for (int index = 0; index < started; index++) {
        rsinst_transfer *transfer = &watch->transfers[index];
        if (transfer->activity == RSINST_MPI_ONCE)
            continue;
        book_start(node, transfer);
        /* Open MPI gives a buffered send a new handle if its last message is still under way. */
        keep(transfer, watched_request(watch, index), RSINST_MPI_STARTED);
    }
    rsinst_mpi_give_back(watch->scratch);
}

void *rsinst_mpi_watch(struct rsinst_mpi_watch *watch, void *statuses)
{
    if (!make_room(watch))
        return statuses;

    bool needs_any = false, needs_status = false;
    for (int index = 0; index < watch->count; index++) {
        rsinst_transfer *transfer = transfer_of(watched_request(watch, index));
        watch->transfers[index] = transfer && transfer->activity != RSINST_MPI_IDLE ? *transfer : (rsinst_transfer){0};
        watch->transfers[index].kept = transfer;
        needs_any |= needs_completion(&watch->transfers[index]);
        needs_status |= watch->transfers[index].arrival != RSINST_MPI_AT_START;
    }
    if (!needs_any) {
        watch->transfers = NULL;
        return statuses;
    }
    if (!watch->binding->is_ignored(statuses))
        watch->statuses = statuses;
    else if (!needs_status)
        watch->statuses = NULL;
    return watch->statuses ? watch->statuses : statuses;
}

/* How many statuses the call has filled. */
static int filled_statuses(const struct rsinst_mpi_watch *watch, int result, const void *flag, const void *outcount,
                           const void *indices)
{
    const struct rsinst_mpi_binding *binding = watch->binding;
    if (result != MPI_SUCCESS && !binding->has_error_statuses)
        return 0;
    bool has_one_status = !outcount && (indices || watch->count == 1);
    if (result != MPI_SUCCESS && rsinst_mpi_class_of(result) != MPI_ERR_IN_STATUS)
        return has_one_status && rsinst_mpi_is_traced_truncation(result);
    if (result == MPI_SUCCESS && flag && !binding->integer_at(flag, 0))
        return 0;
    if (outcount) {
        int count = binding->integer_at(outcount, 0);
        return count == MPI_UNDEFINED ? 0 : count;
    }
    return indices ? 1 : watch->count;
}

static void finish(struct rsinst_node *node, const struct rsinst_mpi_watch *watch, int index, const MPI_Status *status)
{
    const rsinst_transfer *transfer = &watch->transfers[index];
    if (status && transfer->arrival != RSINST_MPI_AT_START)
        rsinst_mpi_book_arrival(node, transfer, status);
    if (transfer->envelope.sends && transfer->envelope.request) {
        int cancelled = 0;
        if (status && transfer->arrival == RSINST_MPI_AT_START)
            PMPI_Test_cancelled(status, &cancelled);
        rsinst_mpi_trace_send_end(transfer->kept, transfer->envelope.request, cancelled);
    }
    /* Completion leaves a persistent request its handle. */
    if (transfer->activity == RSINST_MPI_STARTED)
        transfer->kept->activity = RSINST_MPI_IDLE;
}

/* A failed request has no bytes to book, but ends in a trace. */
static void fail(const rsinst_transfer *transfer, const MPI_Status *status, int error)
{
    if (!transfer->envelope.request || rsinst_mpi_class_of(error) == MPI_ERR_PENDING)
        return;
    bool is_lost = !rsinst_mpi_is_traced_truncation(error);
    if (transfer->envelope.receives)
        rsinst_mpi_trace_arrival(*transfer, status, 0, is_lost);
    rsinst_mpi_trace_send_end(transfer->kept, transfer->envelope.request, is_lost);
    if (transfer->activity == RSINST_MPI_STARTED)
        transfer->kept->activity = RSINST_MPI_IDLE;
}

void rsinst_mpi_completed(struct rsinst_node *node, struct rsinst_mpi_watch *watch, int result, const void *flag,
                          const void *outcount, const void *indices)
{
    const struct rsinst_mpi_binding *binding = watch->binding;
    int filled = watch->transfers ? filled_statuses(watch, result, flag, outcount, indices) : 0;
    for (int position = 0; position < filled; position++) {
        int index = indices ? binding->integer_at(indices, position) - binding->first_index() : position;
        if (index < 0 || index >= watch->count || !needs_completion(&watch->transfers[index]))
            continue;
        MPI_Status room;
        /* A send needs no status, and may have none. */
        const MPI_Status *status = watch->statuses ? binding->status_at(watch->statuses, position, &room) : NULL;
        bool is_in_status = result != MPI_SUCCESS && status && rsinst_mpi_class_of(result) == MPI_ERR_IN_STATUS;
        int error = is_in_status ? status->MPI_ERROR : result;
        if (error == MPI_SUCCESS)
            finish(node, watch, index, status);
        else if (status)
            fail(&watch->transfers[index], status, error);
    }
    rsinst_mpi_give_back(watch->scratch);
}
