// about: Untied tasks change threads at their directives, within task groups too, and are counted once.
// build: clang -O2 -fopenmp
// visits: omp task = 440
// visits: omp taskyield = 400
// visits: omp taskwait = 40
// visits: omp taskgroup = 40
// visits: omp taskgroup body = 40
// visits: omp taskloop = 40
// visits: omp atomic = 920
// visits: add = 920
#include <stdio.h>

static long total;

static void add(long value)
{
    for (volatile int spin = 0; spin < 3000; spin++) {}
#pragma omp atomic
    total += value;
}

int main(void)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0, j; i < 40; i++)
#pragma omp task untied firstprivate(i) private(j)
    {
#pragma omp taskgroup
        for (j = 0; j < 10; j++) {
#pragma omp task untied firstprivate(j)
            add(j);
#pragma omp taskyield
            add(i);
        }
#pragma omp taskwait
#pragma omp taskloop untied
        for (int k = 0; k < 3; k++)
            add(k);
    }
    printf("checksum %ld\n", total);
    return 0;
}
