/* Three ranks. In each function, one of them is late by a sleep, and the others wait for it.
 * Each prints when it reached the call that matters: "CASE RANK SECONDS". */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define WORLD MPI_COMM_WORLD

static int rank, one = 1, sum;
static struct { const char *name; double time; } marks[32];
static int mark_count;

static void mark(const char *name)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    marks[mark_count].name = name;
    marks[mark_count++].time = now.tv_sec + now.tv_nsec * 1e-9;
}

NOINLINE static void delay(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
}

/* Every rank does this after the delay, so it is what the late one does while the others wait. */
NOINLINE static void innocent(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
}

#define PLANT(late) do { if (rank == (late)) delay(); innocent(); mark(__func__); } while (0)

NOINLINE static void late_sender(void)
{
    PLANT(1);
    if (rank == 1)
        MPI_Send(&one, 1, MPI_INT, 0, 5, WORLD);
    if (rank == 0)
        MPI_Recv(&sum, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
}

NOINLINE static void wrong_order(void)
{
    MPI_Request requests[2];
    int values[2];
    if (rank == 1) {
        MPI_Irecv(&values[0], 1, MPI_INT, 2, 1, WORLD, &requests[0]);
        MPI_Irecv(&values[1], 1, MPI_INT, 2, 2, WORLD, &requests[1]);
    }
    if (rank == 2)
        MPI_Send(&one, 1, MPI_INT, 1, 1, WORLD);
    PLANT(2);
    if (rank == 2)
        MPI_Send(&one, 1, MPI_INT, 1, 2, WORLD);
    if (rank == 1) {
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
}

NOINLINE static void late_receiver(void)
{
    PLANT(0);
    if (rank == 2)
        MPI_Ssend(&one, 1, MPI_INT, 0, 0, WORLD);
    if (rank == 0)
        MPI_Recv(&sum, 1, MPI_INT, 2, 0, WORLD, MPI_STATUS_IGNORE);
}

NOINLINE static void barrier(void)
{
    PLANT(2);
    MPI_Barrier(WORLD);
}

NOINLINE static void all_to_all(void)
{
    PLANT(1);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD);
}

NOINLINE static void late_broadcast(void)
{
    PLANT(2);
    MPI_Bcast(&one, 1, MPI_INT, 2, WORLD);
}

NOINLINE static void early_reduce(void)
{
    PLANT(0);
    MPI_Reduce(&one, &sum, 1, MPI_INT, MPI_SUM, 1, WORLD);
}

NOINLINE static void early_scan(void)
{
    PLANT(1);
    MPI_Scan(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD);
}

NOINLINE static void across_groups(MPI_Comm across)
{
    PLANT(0);
    if (rank == 0)
        MPI_Send(&one, 1, MPI_INT, 1, 0, across);
    if (rank == 2)
        MPI_Recv(&sum, 1, MPI_INT, 0, 0, across, MPI_STATUS_IGNORE);
}

NOINLINE static void finalize(void)
{
    PLANT(1);
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    void (*cases[])(void) = {late_sender, wrong_order,    late_receiver, barrier,
                             all_to_all,  late_broadcast, early_reduce,  early_scan};
    MPI_Comm half, across;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_split(WORLD, rank > 0, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank > 0 ? 0 : 1, 9, &across);
    for (unsigned i = 0; i < sizeof cases / sizeof *cases; i++) {
        MPI_Barrier(WORLD);
        cases[i]();
    }
    MPI_Barrier(WORLD);
    across_groups(across);
    MPI_Barrier(WORLD);
    finalize();
    /* MPICH takes the buffer from stdout, and a line in pieces would mix with other ranks'. */
    for (int i = 0; i < mark_count; i++)
        dprintf(1, "%s %d %.9f\n", marks[i].name, rank, marks[i].time);
    return 0;
}
