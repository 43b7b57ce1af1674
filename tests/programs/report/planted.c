/* Programs with one planted fault each. Usage: planted SCENARIO
 *
 * A comment "finds SCENARIO" marks the line that the finding must name. Work is sleep where it can be, so that a
 * loaded machine does not change the picture. */
#define _POSIX_C_SOURCE 200809L
#include <mpi.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define IS(name) (strcmp(argv[1], name) == 0)
#define WORK(milliseconds) nanosleep(&(struct timespec){0, (milliseconds) * 1000000L}, NULL)

enum { LARGE = 1 << 19 };

static int rank;
static volatile int sink;
static double large[LARGE];

NOINLINE void balanced(void)
{
#pragma omp parallel for
    for (int i = 0; i < 2; i++)
        WORK(400);
}

NOINLINE void uneven_loop(void)
{
#pragma omp parallel for schedule(static) /* finds threads */
    for (int i = 0; i < 2; i++)
        WORK(i == 0 ? 300 : 10);
}

NOINLINE void uneven_inner_loop(void)
{
#pragma omp parallel
    {
#pragma omp for schedule(static) /* finds inner */
        for (int i = 0; i < 2; i++)
            WORK(i == 0 ? 10 : 300);
        WORK(100);
    }
}

NOINLINE void read_input(void) /* finds serial */
{
    WORK(400);
}

NOINLINE void single_block(void)
{
#pragma omp parallel
    {
#pragma omp single /* finds single */
        WORK(300);
        WORK(50);
    }
}

NOINLINE void contended(void)
{
#pragma omp parallel num_threads(4)
    for (int i = 0; i < 8; i++) {
#pragma omp critical /* finds critical */
        WORK(10);
        WORK(1);
    }
}

NOINLINE void locked(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(4)
    for (int i = 0; i < 8; i++) {
        omp_set_lock(&lock); /* finds lock */
        WORK(10);
        omp_unset_lock(&lock);
        WORK(1);
    }
    omp_destroy_lock(&lock);
}

NOINLINE void tiny_regions(void)
{
    for (int round = 0; round < 5000; round++) {
#pragma omp parallel for /* finds regions */
        for (int i = 0; i < 2; i++)
            sink = i;
    }
}

NOINLINE void tiny_tasks(void)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 100000; i++) {
#pragma omp task /* finds tasks */
        sink = i;
    }
}

NOINLINE void uneven_ranks(void) /* finds ranks */
{
    WORK(rank == 1 ? 300 : 10);
}

NOINLINE void chatter(void)
{
    int word = 0;
    for (int i = 0; i < 2000; i++) {
        if (rank == 1)
            MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&word, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD); /* finds messages */
        if (rank == 0)
            MPI_Recv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

NOINLINE void reduce(void)
{
    for (int i = 0; i < 20; i++)
        MPI_Allreduce(MPI_IN_PLACE, large, LARGE, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* finds collectives */
}

NOINLINE void checkpoint(void)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "checkpoint", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    for (int i = 0; i < 400; i++)
        MPI_File_write_at(file, rank * (MPI_Offset)sizeof large, large, LARGE, MPI_DOUBLE, MPI_STATUS_IGNORE); /* finds io */
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    double start = omp_get_wtime();
    int with_mpi = IS("ranks") || IS("messages") || IS("collectives") || IS("io") || IS("hybrid");
    if (with_mpi) {
        MPI_Init(&argc, &argv);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    /* The fault must outweigh MPI's start, however long that took. */
    double end = omp_get_wtime() + 0.3 + (omp_get_wtime() - start);
    for (int again = 1; again;) {
        if (IS("serial"))
            read_input();
        if (IS("serial") || IS("balanced") || IS("hybrid"))
            balanced();
        if (IS("threads"))
            uneven_loop();
        if (IS("inner"))
            uneven_inner_loop();
        if (IS("single"))
            single_block();
        if (IS("critical"))
            contended();
        if (IS("lock"))
            locked();
        if (IS("regions"))
            tiny_regions();
        if (IS("tasks"))
            tiny_tasks();
        if (IS("ranks"))
            uneven_ranks();
        if (IS("messages"))
            chatter();
        if (IS("collectives"))
            reduce();
        if (IS("io"))
            checkpoint();
        again = omp_get_wtime() < end;
        if (with_mpi)
            MPI_Allreduce(MPI_IN_PLACE, &again, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
    if (with_mpi)
        MPI_Finalize();
    return 0;
}
