/* Nanoseconds for each NVTX range, pushed by a name of a usual length. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 7, RANGES = 1000000 };

static double nanoseconds(void)
{
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e9 + t.tv_nsec;
}

int main(void)
{
    double least = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = nanoseconds();
        for (int i = 0; i < RANGES; i++) {
            nvtxRangePushA("Solver::exchange_halos");
            nvtxRangePop();
        }
        double each = (nanoseconds() - start) / RANGES;
        least = each < least ? each : least;
    }
    printf("range %.2f\n", least);
    return 0;
}
