/* app STEPS [MODE]: each step sleeps for 100 ms in work(), and then all ranks meet.
 * With MODE abort, segv or oom, rank 1 fails so after STEPS steps. With compute, work() computes.
 * If TRUTH is set, each rank keeps its number of finished steps in $TRUTH.RANK. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void nap(int ms) {
    struct timespec t = {ms / 1000, ms % 1000 * 1000000L};
    while (nanosleep(&t, &t)) {}
}

__attribute__((noinline)) void work(int computes) {
    volatile double sum = 0;
    if (!computes) nap(100);
    else for (int i = 0; i < 30000000; i++) sum += i;
}

/* A blocking collective would spin. */
static void meet(void) {
    MPI_Request request;
    int done;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done) nap(10);
}

static void fail(const char *mode) {
    if (!strcmp(mode, "segv")) *(volatile int *)0 = 1;
    if (!strcmp(mode, "abort")) MPI_Abort(MPI_COMM_WORLD, 7);
    if (!strcmp(mode, "oom")) {
        volatile char *block = malloc(400 << 20);
        for (int i = 0; i < 400 << 20; i += 4096) block[i] = 1;
    }
}

int main(int argc, char **argv) {
    const char *mode = argc > 2 ? argv[2] : "";
    int rank, steps = atoi(argv[1]), truth = -1;
    int computes = !strcmp(mode, "compute"), fails = *mode && !computes;
    char text[256];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (getenv("TRUTH")) {
        snprintf(text, sizeof text, "%s.%d", getenv("TRUTH"), rank);
        truth = open(text, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    }
    for (int step = 1; fails || step <= steps; step++) {
        work(computes);
        if (truth >= 0 && pwrite(truth, text, sprintf(text, "%d\n", step), 0) < 0) return 1;
        if (fails && rank == 1 && step == steps) fail(mode);
        meet();
    }
    MPI_Finalize();
    return 0;
}
