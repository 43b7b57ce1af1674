// smooth is stopped for its many short calls, and then takes all of the run in a long one.
#include <stdio.h>
#include <time.h>
static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}
volatile double sink;
__attribute__((noinline)) void smooth(long n)
{
    for (long i = 0; i < n; i++)
        sink += i;
}
__attribute__((noinline)) void setup(void)
{
    for (int i = 0; i < 100000; i++)
        smooth(2);
}
__attribute__((noinline)) void solve(void)
{
    smooth(300000000);
}
int main()
{
    setup();
    double a = now();
    solve();
    printf("truth: smooth %.2f s cpu, 100001 calls\n", now() - a);
}
