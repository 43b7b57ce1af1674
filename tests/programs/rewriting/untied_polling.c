/* The polling pattern of MPI with tasks: untied tasks yield until all their siblings have run. As tied tasks they hang. */
#include <stdio.h>

int main(void)
{
    int done[8] = {0};
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 8; i++) {
#pragma omp task untied shared(done) firstprivate(i)
        {
#pragma omp atomic write
            done[i] = 1;
            for (int all = 0; all < 8;) {
                all = 0;
                for (int j = 0, seen; j < 8; j++) {
#pragma omp atomic read
                    seen = done[j];
                    all += seen;
                }
#pragma omp taskyield
            }
        }
    }
    puts("finished");
}
