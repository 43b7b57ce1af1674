// Two ranks of two threads, with known visits and messages, and one thread that is far slower.
// </script><img src="http://localhost:1/" onerror="document.title = 'markup ran'">
#include <mpi.h>
#include <omp.h>
#include <unistd.h>

template <typename> struct blink;
struct img;

__attribute__((noinline)) void pause_for(int milliseconds)
{
    usleep(1000 * milliseconds);
}

__attribute__((noinline)) void paint(blink<img> *)
{
    // <b>bold</b> &amp; "quoted"
    pause_for(1);
}

__attribute__((noinline)) void solve(int rank)
{
#pragma omp parallel for schedule(static, 1) num_threads(2)
    for (int thread = 0; thread < 2; thread++)
        pause_for(rank == 1 && thread == 1 ? 800 : thread == 1 ? 400 : 10);
}

int main(int argc, char **argv)
{
    int provided, rank;
    char message[1024] = {};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 3; step++) {
        solve(rank);
        if (rank == 0)
            MPI_Send(message, sizeof message, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(message, sizeof message, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    for (int coat = 0; coat < 7; coat++)
        paint(nullptr);
    MPI_Finalize();
}
