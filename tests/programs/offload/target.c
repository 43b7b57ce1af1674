/* Each kind of OpenMP's constructs for devices, with sizes that tell them apart. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static void scale(double *a, int n)
{
#pragma omp target teams distribute parallel for map(tofrom : a[0 : n])
    for (int i = 0; i < n; i++)
        a[i] += 1;
}

int main(void)
{
    double *a = calloc(1000, sizeof *a), *b = calloc(50, sizeof *b);
    for (int step = 0; step < 3; step++)
        scale(a, 1000);
#pragma omp target data map(to : a[0 : 500]) map(from : b[0 : 50])
    {
        for (int step = 0; step < 4; step++)
            scale(a, 500);
#pragma omp target map(always, to : a[499 : 1])
        for (int i = 0; i < 50; i++)
            b[i] = a[i];
#pragma omp target update from(a[0 : 10])
    }
#pragma omp target enter data map(to : b[0 : 20])
#pragma omp target nowait map(tofrom : b[0 : 20])
    b[0] += 1;
#pragma omp taskwait
#pragma omp target exit data map(from : b[0 : 20])
    printf("%g %g %g\n", a[0], b[0], b[49]);

    if (getenv("WITH_ROUTINES")) {
        int host = omp_get_initial_device();
        void *first = omp_target_alloc(64, 0);
        omp_target_memcpy(first, a, 64, 0, 0, 0, host);
        omp_target_memcpy(a, first, 32, 0, 0, host, 0);
        omp_target_free(first, 0);
    }
    return 0;
}
