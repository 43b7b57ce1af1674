/* How Fortran passes handles, integers and statuses. A handle or status of mpi_f08 is laid out like one of mpif.h.
 *
 * Fortran's MPI_IN_PLACE and MPI_STATUS_IGNORE are variables, known by their addresses. The standard gives C only
 * some of them, so the rest come from each library's own symbols; those of other libraries stay null. */
#include <stdatomic.h>

#include "wrappers.h"

#ifndef MPI_F_STATUS_SIZE
#define MPI_F_STATUS_SIZE (sizeof(MPI_Status) / sizeof(int))
#endif

_Static_assert(MPI_F_STATUS_SIZE * sizeof(MPI_Fint) <= sizeof(union rsinst_mpi_status), "a Fortran status must fit");

#define LIBRARY_SYMBOL(name) __asm__(name) __attribute__((weak, visibility("default")))

extern char open_mpi_in_place LIBRARY_SYMBOL("mpi_fortran_in_place_");
extern char mpich_f08_in_place LIBRARY_SYMBOL("MPIR_F08_MPI_IN_PLACE");
extern char mpich_f08_status_ignore LIBRARY_SYMBOL("MPIR_F08_MPI_STATUS_IGNORE_OBJ");
extern char mpich_f08_statuses_ignore LIBRARY_SYMBOL("MPIR_F08_MPI_STATUSES_IGNORE_OBJ");
extern void *mpich_in_place LIBRARY_SYMBOL("MPIR_F_MPI_IN_PLACE");
extern int mpich_needs_addresses LIBRARY_SYMBOL("MPIR_F_NeedInit");
extern void mpich_learn_addresses(void) LIBRARY_SYMBOL("mpirinitf_");
extern void mpich_f08_waitany(const MPI_Fint *count, MPI_Fint *requests, MPI_Fint *index, void *status,
                              MPI_Fint *ierror) LIBRARY_SYMBOL("pmpir_waitany_f08_");

/* MPICH learns the addresses of mpif.h inside the first call that needs them, which is too late for its wrapper. */
static void learn_addresses(void)
{
    if (&mpich_needs_addresses && mpich_needs_addresses && mpich_learn_addresses)
        mpich_learn_addresses();
}

bool rsinst_mpi_fortran_in_place(const void *buffer)
{
    return buffer && (buffer == &open_mpi_in_place || buffer == &mpich_f08_in_place ||
                      (&mpich_in_place && buffer == mpich_in_place));
}

static bool fortran_is_ignored(const void *statuses)
{
    learn_addresses();
    return statuses && (statuses == MPI_F_STATUS_IGNORE || statuses == MPI_F_STATUSES_IGNORE ||
                        statuses == &mpich_f08_status_ignore || statuses == &mpich_f08_statuses_ignore);
}

static MPI_Datatype fortran_type_at(const void *types, int index)
{
    return PMPI_Type_f2c(((const MPI_Fint *)types)[index]);
}

static MPI_Request fortran_request_at(const void *requests, int index)
{
    return PMPI_Request_f2c(((const MPI_Fint *)requests)[index]);
}

static int fortran_integer_at(const void *integers, int index)
{
    return (int)((const MPI_Fint *)integers)[index];
}

static const MPI_Status *fortran_status_at(const void *statuses, int index, MPI_Status *room)
{
    PMPI_Status_f2c((const MPI_Fint *)statuses + (size_t)index * MPI_F_STATUS_SIZE, room);
    return room;
}

static int fortran_first_index(void)
{
    return 1;
}

static int query_nothing(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int free_nothing(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_nothing(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

/* Waits for a request that stands for nothing and is complete, to see which index it gets. */
static int try_mpich_f08_index(void)
{
    MPI_Request request;
    if (PMPI_Grequest_start(query_nothing, free_nothing, cancel_nothing, NULL, &request) != MPI_SUCCESS)
        return 1;
    PMPI_Grequest_complete(request);
    MPI_Fint count = 1, handle = PMPI_Request_c2f(request), index = 1, ierror;
    union rsinst_mpi_status status = {.fortran = {0}};
    mpich_f08_waitany(&count, &handle, &index, &status, &ierror);
    return (int)index;
}

/* The mpi_f08 of MPICH 4.0 counts from 0, and vendors' versions do not tell whether theirs does. */
static int f08_first_index(void)
{
    static atomic_int first = -1;
    if (first < 0)
        first = mpich_f08_waitany ? try_mpich_f08_index() : 1;
    return first;
}

/* There are no error statuses, because Open MPI copies statuses back to Fortran only on success. */
#define FORTRAN_BINDING                                                                                                \
    .type_at = fortran_type_at, .request_at = fortran_request_at, .integer_at = fortran_integer_at,                    \
    .is_ignored = fortran_is_ignored, .status_at = fortran_status_at, .has_error_statuses = false

const struct rsinst_mpi_binding rsinst_mpi_fortran = {FORTRAN_BINDING, .first_index = fortran_first_index};
const struct rsinst_mpi_binding rsinst_mpi_f08 = {FORTRAN_BINDING, .first_index = f08_first_index};
