// about: Threads leave a cancelled region through an implicit barrier, where an explicit one inside a taskgroup would hold them for ever.
// build: gcc -O2 -fopenmp
// visits: omp parallel = 2
// path: main > finish = 1
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void finish(int passed) { printf("%d passed the loop\n", passed); }

int main(void)
{
    int passed = 0, inside = 0;
    if (!getenv("OMP_CANCELLATION"))
        return system("OMP_CANCELLATION=true timeout 100 ./app") != 0;
#pragma omp parallel shared(passed, inside)
    {
        /* The first thread cancels only when the other is on its way to the loop. */
        if (omp_get_thread_num() != 0)
            __atomic_store_n(&inside, 1, __ATOMIC_SEQ_CST);
        while (!__atomic_load_n(&inside, __ATOMIC_SEQ_CST))
            usleep(100);
#pragma omp cancel parallel if (omp_get_thread_num() == 0)
#pragma omp taskgroup
        {
#pragma omp for
            for (int i = 0; i < 4; i++)
                usleep(1);
        }
        passed = 1;
    }
    finish(passed);
}
