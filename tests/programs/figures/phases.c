/* Two ranks of two threads pause, and then go through a balanced and a skewed phase. Since sleeps overrun on a busy
 * machine, each rank prints what it really took: "PHASE RANK LENGTH WORK". */
#include <mpi.h>
#include <omp.h>
#include <rsinst.h>
#include <stdio.h>
#include <unistd.h>

static int rank;

__attribute__((noinline)) static double work(int milliseconds)
{
    double start = omp_get_wtime();
    usleep(1000 * milliseconds);
    return omp_get_wtime() - start;
}

static void phase(const char *name, int master, int worker)
{
    double start = omp_get_wtime(), sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    sum += work(omp_get_thread_num() ? worker : master);
    MPI_Barrier(MPI_COMM_WORLD);
    dprintf(1, "%s %d %f %f\n", name, rank, omp_get_wtime() - start, sum);
}

__attribute__((noinline)) static void balanced(void)
{
    phase(__func__, 800, 800);
}

__attribute__((noinline)) static void skewed(void)
{
    phase(__func__, rank ? 0 : 1600, rank ? 800 : 0);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    RSINST_PAUSE();
    sleep(1);
    MPI_Barrier(MPI_COMM_WORLD);
    RSINST_RESUME();
    balanced();
    skewed();
    MPI_Finalize();
    return 0;
}
