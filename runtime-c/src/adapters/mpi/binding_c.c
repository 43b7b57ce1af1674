/* How C passes handles, integers and statuses. */
#include "wrappers.h"

static MPI_Datatype c_type_at(const void *types, int index)
{
    return ((const MPI_Datatype *)types)[index];
}

static MPI_Request c_request_at(const void *requests, int index)
{
    return ((const MPI_Request *)requests)[index];
}

static int c_integer_at(const void *integers, int index)
{
    return ((const int *)integers)[index];
}

static bool c_is_ignored(const void *statuses)
{
    /* The standard lets the two constants differ. */
    static const void *const ignored[] = {MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE};
    return statuses == ignored[0] || statuses == ignored[1];
}

static const MPI_Status *c_status_at(const void *statuses, int index, MPI_Status *room)
{
    (void)room;
    return (const MPI_Status *)statuses + index;
}

static int c_first_index(void)
{
    return 0;
}

const struct rsinst_mpi_binding rsinst_mpi_c = {
    .type_at = c_type_at,
    .request_at = c_request_at,
    .integer_at = c_integer_at,
    .is_ignored = c_is_ignored,
    .status_at = c_status_at,
    .first_index = c_first_index,
    .has_error_statuses = true,
};
