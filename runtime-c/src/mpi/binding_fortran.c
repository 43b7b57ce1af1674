/* How Fortran passes handles, integers and statuses. A handle or status of mpi_f08 is laid out like one of mpif.h.
 *
 * Fortran's MPI_IN_PLACE and MPI_STATUS_IGNORE are variables, known by their addresses. The standard gives C only
 * some of them, so the rest come from each library's own symbols; those of other libraries stay null. */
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

const struct rsinst_mpi_binding rsinst_mpi_fortran = {
    .type_at = fortran_type_at,
    .request_at = fortran_request_at,
    .integer_at = fortran_integer_at,
    .is_ignored = fortran_is_ignored,
    .status_at = fortran_status_at,
    .first_index = 1,
    /* Open MPI copies statuses back to Fortran only on success. */
    .has_error_statuses = false,
};
