/* Two threads, of which one is late by a sleep. Each prints when it reached the barrier: "CASE THREAD SECONDS". */
#include <omp.h>
#include <stdio.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

NOINLINE static void delay(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
}

static void plant(int late, double *times)
{
    if (omp_get_thread_num() == late)
        delay();
    times[omp_get_thread_num()] = now();
}

static void print(const char *name, const double *times)
{
    printf("%s 0 %.9f\n%s 1 %.9f\n", name, times[0], name, times[1]);
}

NOINLINE static void explicit_barrier(void)
{
    double times[2];
#pragma omp parallel num_threads(2)
    {
        plant(0, times);
#pragma omp barrier
    }
    print(__func__, times);
}

NOINLINE static void implicit_barrier(void)
{
    double times[2];
#pragma omp parallel num_threads(2)
    plant(1, times);
    print(__func__, times);
}

/* The thread that waits runs a task meanwhile, by which its arrival is later. */
NOINLINE static void with_task(void)
{
    double times[2], task_time = 0;
    int is_done = 0;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1) {
#pragma omp task
            {
                double start = now();
                nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
                task_time = now() - start;
                __atomic_store_n(&is_done, 1, __ATOMIC_RELEASE);
            }
            while (!__atomic_load_n(&is_done, __ATOMIC_ACQUIRE))
                nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        }
        plant(1, times);
#pragma omp barrier
    }
    times[0] += task_time;
    print(__func__, times);
}

int main(void)
{
    explicit_barrier();
    implicit_barrier();
    with_task();
    return 0;
}
