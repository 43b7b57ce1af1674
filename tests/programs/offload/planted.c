/* A solver for OpenMP or OpenACC. The argument plants a fault: `idle` or `transfers`. The work is measured in processor
 * time, so that its shares hold on any machine. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#pragma omp declare target
#pragma acc routine seq
static double spin(double milliseconds)
{
    struct timespec start, now;
    volatile double sum = 0;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (int i = 0; i < 50000; i++)
            sum += i;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1e3 + (now.tv_nsec - start.tv_nsec) / 1e6 < milliseconds);
    return sum;
}
#pragma omp end declare target

static double boundaries(void)
{
    volatile double sum = 0;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 25; clock() < end;)
        for (int i = 0; i < 500000; i++)
            sum += i;
    return sum;
}

static void step(double *a, size_t n, double milliseconds)
{
#pragma omp target map(tofrom : a[0 : n])
#pragma acc serial copy(a[0 : n])
    a[0] = spin(milliseconds);
}

int main(int count, char **words)
{
    const char *fault = count > 1 ? words[1] : "";
    size_t n = 2 << 20;
    double *a = calloc(n, sizeof *a);
    if (!strcmp(fault, "transfers")) {
        for (int i = 0; i < 60; i++)
            step(a, n, 0);
        return 0;
    }
#pragma omp target data map(tofrom : a[0 : 1000])
#pragma acc data copy(a[0 : 1000])
    for (int i = 0; i < 10; i++) {
        step(a, 1000, strcmp(fault, "idle") ? 40 : 5);
        if (!strcmp(fault, "idle"))
            a[1] = boundaries();
    }
    return 0;
}
