// put is short, except that one call in so many as the argument says sleeps.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}
static long n, period;
static double slept;
static volatile double sink;
__attribute__((noinline)) void put(double x)
{
    sink = x;
    if (++n % period == 0) {
        double a = now();
        usleep(50000);
        slept += now() - a;
    }
}
__attribute__((noinline)) void compute(void)
{
    for (long i = 0; i < 40 * period; i++)
        put(i);
}
__attribute__((noinline)) void other(void)
{
    usleep(300000);
}
int main(int c, char **v)
{
    period = atol(v[1]);
    compute();
    other();
    printf("truth: put %ld calls, %.2f s\n", n, slept);
}
