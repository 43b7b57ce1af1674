// There is no MPI_COMM_WORLD. The communicator numbers the ranks backwards.
// needs: MPI_Session_init
// ranks: 2
// counts: MPI_Session_init 4
// counts: MPI_Session_finalize 4
// counts: MPI_Send 1 bytes_sent=12
// counts: MPI_Recv 1 bytes_received=12
// messages: 1 > 0 1 12
#include <mpi.h>

int main(void)
{
    MPI_Session first, second;
    MPI_Group all, backwards;
    MPI_Comm comm;
    int rank, data[3] = {0};
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &first);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &second);
    MPI_Group_from_session_pset(first, "mpi://WORLD", &all);
    MPI_Group_incl(all, 2, (int[]){1, 0}, &backwards);
    MPI_Comm_create_from_group(backwards, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    if (rank == 0)
        MPI_Send(data, 3, MPI_INT, 1, 0, comm);
    else
        MPI_Recv(data, 3, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    MPI_Group_free(&backwards);
    MPI_Group_free(&all);
    MPI_Session_finalize(&second);
    return MPI_Session_finalize(&first);
}
