/* Carries a transfer from the call that makes a request to the calls that start and complete it.
 *
 * A completed request's entry stays, and the next request with that handle replaces it. Removing it would race with
 * another thread that has been given the handle meanwhile. For the same reason entries are read before the call. */
#include "state.h"

static rsinst_transfer *transfer_of(MPI_Request request)
{
    return rsinst_mpi_find(&rsinst_mpi_process->requests, RSINST_MPI_KEY(request));
}

void rsinst_mpi_forget_request(MPI_Request request)
{
    rsinst_transfer *transfer = transfer_of(request);
    if (transfer)
        *transfer = (rsinst_transfer){0};
}

void rsinst_mpi_prepared(const rsinst_transfer *transfer, MPI_Request request)
{
    rsinst_transfer *kept =
        rsinst_mpi_find_or_add(&rsinst_mpi_process->requests, RSINST_MPI_KEY(request), sizeof *transfer);
    if (kept)
        *kept = *transfer;
}

void rsinst_mpi_posted(struct rsinst_node *node, const rsinst_transfer *transfer, MPI_Request request)
{
    if (node)
        rsinst_mpi_book(node, transfer);
    if (transfer->needs_status)
        rsinst_mpi_prepared(transfer, request);
    else
        rsinst_mpi_forget_request(request);
}

void rsinst_mpi_book_starts(struct rsinst_node *node, const struct rsinst_mpi_binding *binding, int count,
                            const void *requests)
{
    for (int index = 0; index < count; index++) {
        const rsinst_transfer *transfer = transfer_of(binding->request_at(requests, index));
        if (transfer)
            rsinst_mpi_book(node, transfer);
    }
}

/* Finds room for the watch's channels and for statuses of our own. */
static bool make_room(struct rsinst_mpi_watch *watch)
{
    size_t count = (size_t)watch->count;
    if (count <= RSINST_MPI_FEW_REQUESTS) {
        watch->statuses = watch->few_statuses;
        watch->channels = watch->few_channels;
        return true;
    }
    watch->scratch = rsinst_mpi_take_scratch(count * (sizeof(union rsinst_mpi_status) + 1));
    if (!watch->scratch)
        return false;
    watch->statuses = watch->scratch->bytes;
    watch->channels = (unsigned char *)watch->statuses + count * sizeof(union rsinst_mpi_status);
    return true;
}

void *rsinst_mpi_watch(struct rsinst_mpi_watch *watch, const struct rsinst_mpi_binding *binding, int count,
                       const void *requests, void *statuses)
{
    watch->binding = binding;
    watch->count = count;
    watch->channels = NULL;
    watch->scratch = NULL;
    if (count <= 0 || !requests || !make_room(watch))
        return statuses;

    bool needs_any = false;
    for (int index = 0; index < count; index++) {
        const rsinst_transfer *transfer = transfer_of(binding->request_at(requests, index));
        bool needs_status = transfer && transfer->needs_status;
        watch->channels[index] = needs_status ? 1 + transfer->channel : 0;
        needs_any |= needs_status;
    }
    if (!needs_any) {
        watch->channels = NULL;
        return statuses;
    }
    if (!binding->is_ignored(statuses))
        watch->statuses = statuses;
    return watch->statuses;
}

static bool is_error_in_status(int result)
{
    int error_class = MPI_SUCCESS;
    PMPI_Error_class(result, &error_class);
    return error_class == MPI_ERR_IN_STATUS;
}

/* How many statuses the call has filled. */
static int filled_statuses(const struct rsinst_mpi_watch *watch, int result, const void *flag, const void *outcount,
                           const void *indices)
{
    const struct rsinst_mpi_binding *binding = watch->binding;
    if (result != MPI_SUCCESS && !(binding->has_error_statuses && is_error_in_status(result)))
        return 0;
    if (result == MPI_SUCCESS && flag && !binding->integer_at(flag, 0))
        return 0;
    if (outcount) {
        int count = binding->integer_at(outcount, 0);
        return count == MPI_UNDEFINED ? 0 : count;
    }
    return indices ? 1 : watch->count;
}

void rsinst_mpi_completed(struct rsinst_node *node, struct rsinst_mpi_watch *watch, int result, const void *flag,
                          const void *outcount, const void *indices)
{
    const struct rsinst_mpi_binding *binding = watch->binding;
    int filled = watch->channels ? filled_statuses(watch, result, flag, outcount, indices) : 0;
    for (int position = 0; position < filled; position++) {
        int index = indices ? binding->integer_at(indices, position) - binding->first_index : position;
        if (index < 0 || index >= watch->count || !watch->channels[index])
            continue;
        MPI_Status room;
        const MPI_Status *status = binding->status_at(watch->statuses, position, &room);
        if (result == MPI_SUCCESS || status->MPI_ERROR == MPI_SUCCESS)
            rsinst_mpi_book_arrival(node, watch->channels[index] - 1U, status);
    }
    rsinst_mpi_give_back(watch->scratch);
}
