/* OpenMP constructs in known numbers, for two threads. */
#include <omp.h>
#include <stdio.h>
#include <time.h>

static long total;

__attribute__((noinline)) void spin(long milliseconds)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 100000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < milliseconds);
}

__attribute__((noinline)) void synchronise(void)
{
#pragma omp parallel
    {
        for (int i = 0; i < 5; i++) {
#pragma omp barrier
#pragma omp critical
            total += 1;
        }
        if (omp_get_thread_num() == 1)
            spin(100);
    }
    total++;
}

__attribute__((noinline)) void share_loops(void)
{
    long sum = 0;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 100; i++)
#pragma omp atomic
        total += i;
#pragma omp parallel reduction(task, + : sum)
    {
#pragma omp task in_reduction(+ : sum)
        sum += 7;
    }
    total += sum;
}

static int fibonacci(int n)
{
    int a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

__attribute__((noinline)) void make_tasks(void)
{
#pragma omp parallel
#pragma omp master
    total += fibonacci(6);
    total++;
}

__attribute__((noinline)) void nest(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel
#pragma omp parallel
#pragma omp atomic
    total++;
#pragma omp parallel if (total < 0)
    total++;
    total++;
}

int main(void)
{
    synchronise();
    share_loops();
    make_tasks();
    nest();
    printf("%ld\n", total);
    return 0;
}
