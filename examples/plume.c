/* A pollutant spreads through a lake, and decays near the outlet that it comes from. Ranks share the lake's rows.
 * The program is slow in two common ways, which the tutorial finds and cures.
 *
 * Usage: plume [STEPS]. Build with -DWITH_MPI for several ranks. */
#include <stdio.h>
#include <stdlib.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { ROWS = 1200, COLUMNS = 1536, OUTLET_ROWS = 200, DEFAULT_STEPS = 50 };

/* A rank uses only its own rows, and the two next to them. */
static double lakes[2][ROWS + 2][COLUMNS];
static int rank = 0, ranks = 1, first, last;

static void spread(double old[restrict][COLUMNS], double next[restrict][COLUMNS])
{
    for (int j = 1; j < COLUMNS - 1; j++)
        for (int i = first; i <= last; i++)
            next[i][j] = 0.2 * (old[i][j] + old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]);
}

static void react(double lake[][COLUMNS])
{
    for (int i = first; i <= last && i <= OUTLET_ROWS; i++)
        for (int j = 1; j < COLUMNS - 1; j++)
            lake[i][j] += 1 - lake[i][j] / (1 + lake[i][j]) - lake[i][j] / (9 + lake[i][j] * lake[i][j]);
}

static void exchange_edges(double lake[][COLUMNS])
{
#ifdef WITH_MPI
    int up = rank > 0 ? rank - 1 : MPI_PROC_NULL, down = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(lake[first], COLUMNS, MPI_DOUBLE, up, 0, lake[last + 1], COLUMNS, MPI_DOUBLE, down, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(lake[last], COLUMNS, MPI_DOUBLE, down, 1, lake[first - 1], COLUMNS, MPI_DOUBLE, up, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
#else
    (void)lake;
#endif
}

static double total(double lake[][COLUMNS])
{
    double sum = 0;
    for (int i = first; i <= last; i++)
        for (int j = 0; j < COLUMNS; j++)
            sum += lake[i][j];
#ifdef WITH_MPI
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
    return sum;
}

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    first = 1 + ROWS * rank / ranks;
    last = ROWS * (rank + 1) / ranks;
    long steps = argc > 1 ? labs(strtol(argv[1], NULL, 10)) : DEFAULT_STEPS;
    for (long step = 0; step < steps; step++) {
        react(lakes[step % 2]);
        exchange_edges(lakes[step % 2]);
        spread(lakes[step % 2], lakes[1 - step % 2]);
    }
    double amount = total(lakes[steps % 2]);
    if (rank == 0)
        printf("pollutant after %ld steps: %.0f\n", steps, amount);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
