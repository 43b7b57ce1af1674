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
extern int intel_ilp64_needs_addresses LIBRARY_SYMBOL("MPIR_FILP64_NeedInit");
extern void intel_ilp64_learn_addresses(void) LIBRARY_SYMBOL("ilp64_mpirinitf_");
#ifdef MPI_ABI
extern MPI_Fint *MPI_F_STATUS_IGNORE LIBRARY_SYMBOL("MPI_F_STATUS_IGNORE");
extern MPI_Fint *MPI_F_STATUSES_IGNORE LIBRARY_SYMBOL("MPI_F_STATUSES_IGNORE");
#endif
extern void mpich_f08_waitany(const MPI_Fint *count, MPI_Fint *requests, MPI_Fint *index, void *status,
                              MPI_Fint *ierror) LIBRARY_SYMBOL("pmpir_waitany_f08_");

/* MPICH learns the addresses of mpif.h inside the first call that needs them, which is too late for its wrapper. Intel
 * MPI never says that it has, and those that it has may be for 8-byte integers. */
static void learn_addresses(void)
{
    if (&intel_ilp64_needs_addresses) {
        if (intel_ilp64_needs_addresses)
            intel_ilp64_learn_addresses();
    } else if (&mpich_needs_addresses && mpich_needs_addresses && mpich_learn_addresses &&
               !(&mpich_in_place && mpich_in_place)) {
        mpich_learn_addresses();
    }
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
    return RSINST_MPI_F2C(MPI_Type, ((const MPI_Fint *)types)[index]);
}

static MPI_Request fortran_request_at(const void *requests, int index)
{
    return RSINST_MPI_F2C(MPI_Request, ((const MPI_Fint *)requests)[index]);
}

static int fortran_integer_at(const void *integers, int index)
{
    return (int)((const MPI_Fint *)integers)[index];
}

static const MPI_Status *fortran_status_at(const void *statuses, int index, MPI_Status *room)
{
#ifdef MPI_ABI
    *room = ((const MPI_Status *)statuses)[index];
#else
    PMPI_Status_f2c((const MPI_Fint *)statuses + (size_t)index * MPI_F_STATUS_SIZE, room);
#endif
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
    MPI_Fint count = 1, handle = RSINST_MPI_C2F(MPI_Request, request), index = 1, ierror;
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

#if defined I_MPI_NUMVERSION && !defined MPI_ABI
/* Intel's layer for 8-byte integers widens these types. */
static MPI_Datatype ilp64_type_at(const void *types, int index)
{
    MPI_Datatype type = RSINST_MPI_F2C(MPI_Type, ((const int64_t *)types)[index]);
    return type == MPI_INTEGER || type == MPI_LOGICAL || type == MPI_INT ? MPI_LONG_LONG : type;
}

static MPI_Request ilp64_request_at(const void *requests, int index)
{
    return RSINST_MPI_F2C(MPI_Request, ((const int64_t *)requests)[index]);
}

static int ilp64_integer_at(const void *integers, int index)
{
    return (int)((const int64_t *)integers)[index];
}

/* Its status has the whole count in the first word, and only the mark of a cancelled request in the second.
 * MPI_Status_f2c is of no use, since it narrows each word by itself. */
static const MPI_Status *ilp64_status_at(const void *statuses, int index, MPI_Status *room)
{
    const uint64_t *words = (const uint64_t *)statuses + (size_t)index * MPI_F_STATUS_SIZE;
    *room = (MPI_Status){(int)words[0], (int)(words[0] >> 32 << 1 | (words[1] & 1)), (int)words[2], (int)words[3],
                         (int)words[4]};
    return room;
}

const struct rsinst_mpi_binding rsinst_mpi_ilp64 = {
    .type_at = ilp64_type_at,
    .request_at = ilp64_request_at,
    .integer_at = ilp64_integer_at,
    .is_ignored = fortran_is_ignored,
    .status_at = ilp64_status_at,
    .first_index = fortran_first_index,
};
#endif
