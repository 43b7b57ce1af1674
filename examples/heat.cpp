// Heat flow through a plate, by Jacobi iteration: rows are shared among ranks, and a rank's rows among its threads.
// The heater's cost grows along the plate, which gives the profile an imbalance to show.
//
// Usage: heat [STEPS]. Build with -DWITHOUT_MPI where there is no MPI.
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>
#ifndef WITHOUT_MPI
#define OMPI_SKIP_MPICXX
#include <mpi.h>
#endif

namespace heat
{

constexpr int rows = 256, columns = 512, default_steps = 400;

// A rank's rows, between two rows of its neighbours.
class Plate
{
  public:
    Plate(int rank, int ranks) : up(rank - 1), down(rank + 1 < ranks ? rank + 1 : -1)
    {
    }

    double step()
    {
        apply_heater();
        shift(now[1], up, now[rows + 1], down);
        shift(now[rows], down, now[0], up);
        double change = relax();
#ifndef WITHOUT_MPI
        MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
        return change;
    }

  private:
    using Grid = std::vector<std::vector<double>>;

    void apply_heater()
    {
#pragma omp parallel for schedule(static)
        for (int i = 1; i <= rows; i++) {
            double power = 0;
            for (int term = 1; term <= 32 * i; term++)
                power += 1.0 / (static_cast<double>(term) * term);
            now[i][columns / 2] += power;
        }
    }

    static void shift(const std::vector<double> &edge, int to, std::vector<double> &halo, int from)
    {
#ifndef WITHOUT_MPI
        MPI_Sendrecv(edge.data(), columns, MPI_DOUBLE, to < 0 ? MPI_PROC_NULL : to, 0, halo.data(), columns, MPI_DOUBLE,
                     from < 0 ? MPI_PROC_NULL : from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#endif
    }

    double relax()
    {
        double change = 0;
#pragma omp parallel for reduction(+ : change)
        for (int i = 1; i <= rows; i++) {
            for (int j = 1; j < columns - 1; j++) {
                next[i][j] = 0.25 * (now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]);
                change += (next[i][j] - now[i][j]) * (next[i][j] - now[i][j]);
            }
        }
        std::swap(now, next);
        return change;
    }

    int up, down;
    Grid now = Grid(rows + 2, std::vector<double>(columns));
    Grid next = now;
};

} // namespace heat

int main(int argc, char **argv)
{
    int rank = 0, ranks = 1;
#ifndef WITHOUT_MPI
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    const long steps = argc > 1 ? std::strtol(argv[1], nullptr, 10) : heat::default_steps;
    heat::Plate plate(rank, ranks);
    double change = 0;
    for (long step = 0; step < steps; step++)
        change = plate.step();
    if (rank == 0)
        std::printf("change after %ld steps: %.2f\n", steps, change / ranks);
#ifndef WITHOUT_MPI
    MPI_Finalize();
#endif
}
