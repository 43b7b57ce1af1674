/* The start and the end of MPI in this process, through MPI_Init or through sessions. */
#include "state.h"

#ifdef MPI_SESSION_NULL
/* The program may run with an older library of the same binary interface. */
#pragma weak PMPI_Group_from_session_pset

struct rsinst_mpi_session {
    struct rsinst_mpi_session *next;
    _Atomic(MPI_Session) handle;
};

static struct rsinst_mpi_session *session_with(MPI_Session handle)
{
    struct rsinst_mpi_session *session = rsinst_mpi_process->sessions;
    while (session && session->handle != handle)
        session = session->next;
    return session;
}

static MPI_Session open_session(void)
{
    for (struct rsinst_mpi_session *session = rsinst_mpi_process->sessions; session; session = session->next) {
        MPI_Session handle = session->handle;
        if (handle != MPI_SESSION_NULL)
            return handle;
    }
    return MPI_SESSION_NULL;
}
#endif

MPI_Group rsinst_mpi_world_group(void)
{
    MPI_Group group = MPI_GROUP_NULL;
    int initialized = 0, finalized = 0;
    PMPI_Initialized(&initialized);
    PMPI_Finalized(&finalized);
    if (initialized && !finalized)
        PMPI_Comm_group(MPI_COMM_WORLD, &group);
#ifdef MPI_SESSION_NULL
    else if (open_session() != MPI_SESSION_NULL)
        PMPI_Group_from_session_pset(open_session(), "mpi://WORLD", &group);
#endif
    return group;
}

static void note_library(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    if (!atomic_exchange(&rsinst_mpi_process->is_described, true) &&
        PMPI_Get_library_version(version, &length) == MPI_SUCCESS)
        rsinst_note("mpi", version);
}

static void record_start(void)
{
    MPI_Group world = rsinst_mpi_world_group();
    if (world == MPI_GROUP_NULL)
        return;
    int rank = -1, size = 0;
    PMPI_Group_rank(world, &rank);
    PMPI_Group_size(world, &size);
    PMPI_Group_free(&world);
    rsinst_mpi_started(rank, size);
    note_library();
}

static void record_end_if_last(void)
{
#ifdef MPI_SESSION_NULL
    if (open_session() != MPI_SESSION_NULL)
        return;
#endif
    if (!rsinst_mpi_process->world_is_open)
        rsinst_mpi_finalized();
}

void rsinst_mpi_world_started(void)
{
    if (!atomic_exchange(&rsinst_mpi_process->world_is_open, true))
        record_start();
}

void rsinst_mpi_world_ended(void)
{
    rsinst_mpi_process->world_is_open = false;
    record_end_if_last();
}

#ifdef MPI_SESSION_NULL
static void add_session(MPI_Session handle)
{
    struct rsinst_mpi_session *session;
    while ((session = session_with(MPI_SESSION_NULL))) {
        MPI_Session unused = MPI_SESSION_NULL;
        if (atomic_compare_exchange_strong(&session->handle, &unused, handle))
            return;
    }
    session = rsinst_allocate(sizeof *session);
    if (!session)
        return;
    session->handle = handle;
    while (!atomic_compare_exchange_weak(&rsinst_mpi_process->sessions, &session->next, session))
        continue;
}

void rsinst_mpi_session_started(MPI_Session session)
{
    if (session_with(session))
        return;
    add_session(session);
    record_start();
}

void rsinst_mpi_session_ending(MPI_Session session)
{
    struct rsinst_mpi_session *known = session_with(session);
    if (known)
        known->handle = MPI_SESSION_NULL;
}

void rsinst_mpi_session_ended(void)
{
    record_end_if_last();
}
#endif
