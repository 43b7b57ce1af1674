/* Each rank writes 4000 bytes through MPI-IO, and 100 by itself. */
#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static int data[1000];
    int rank;
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_open(MPI_COMM_WORLD, "shared.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, rank * sizeof data, data, 1000, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    int failed = write(open("own.dat", O_WRONLY | O_CREAT | O_APPEND, 0600), data, 100) != 100;
    MPI_Finalize();
    return failed;
}
