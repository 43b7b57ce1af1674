// about: Clang computes wrong prefix sums if a loop with a scan is split from its parallel region.
// build: clang -O2 -fopenmp
// visits: main = 1
// visits: term = 12
#include <stdio.h>

static int term(int k) { return k * k; }

int main(void)
{
    int running = 0, prefix[12];
#pragma omp parallel for reduction(inscan, + : running)
    for (int k = 0; k < 12; k++) {
        running += term(k);
#pragma omp scan inclusive(running)
        prefix[k] = running;
    }
    printf("%d %d\n", prefix[5], prefix[11]);
}
