/* Heat flow through a plate, by Jacobi iteration: rows are shared among ranks, and a rank's rows among its threads.
 * The heater's cost grows along the plate, which gives the profile an imbalance to show.
 *
 * Usage: heat [STEPS]. Build with -DWITHOUT_MPI where there is no MPI. */
#include <stdio.h>
#include <stdlib.h>
#ifndef WITHOUT_MPI
#include <mpi.h>
#endif

enum { ROWS = 256, COLUMNS = 512, DEFAULT_STEPS = 400 };

/* A rank's rows, between two rows of its neighbours. */
typedef double plate[ROWS + 2][COLUMNS];

static plate plates[2];
static int rank = 0, ranks = 1;

static void exchange_edges(plate heat)
{
#ifndef WITHOUT_MPI
    int up = rank > 0 ? rank - 1 : MPI_PROC_NULL, down = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(heat[1], COLUMNS, MPI_DOUBLE, up, 0, heat[ROWS + 1], COLUMNS, MPI_DOUBLE, down, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(heat[ROWS], COLUMNS, MPI_DOUBLE, down, 1, heat[0], COLUMNS, MPI_DOUBLE, up, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
#else
    (void)heat;
#endif
}

static double relax(plate heat, plate next)
{
    double change = 0;
#pragma omp parallel for reduction(+ : change)
    for (int i = 1; i <= ROWS; i++) {
        for (int j = 1; j < COLUMNS - 1; j++) {
            next[i][j] = 0.25 * (heat[i - 1][j] + heat[i + 1][j] + heat[i][j - 1] + heat[i][j + 1]);
            change += (next[i][j] - heat[i][j]) * (next[i][j] - heat[i][j]);
        }
    }
    return change;
}

static void apply_heater(plate heat)
{
#pragma omp parallel for schedule(static)
    for (int i = 1; i <= ROWS; i++) {
        double power = 0;
        for (int term = 1; term <= 32 * i; term++)
            power += 1.0 / ((double)term * term);
        heat[i][COLUMNS / 2] += power;
    }
}

static double sum_over_ranks(double value)
{
#ifndef WITHOUT_MPI
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
    return value;
}

static double solve(long steps)
{
    double change = 0;
    for (long step = 0; step < steps; step++) {
        apply_heater(plates[step % 2]);
        exchange_edges(plates[step % 2]);
        change = sum_over_ranks(relax(plates[step % 2], plates[1 - step % 2]));
    }
    return change;
}

int main(int argc, char **argv)
{
#ifndef WITHOUT_MPI
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_STEPS;
    double change = solve(steps);
    if (rank == 0)
        printf("change after %ld steps: %.2f\n", steps, change / ranks);
#ifndef WITHOUT_MPI
    MPI_Finalize();
#endif
    return 0;
}
