/* One thread of two sleeps, so that the other waits for a known time. */
#include <omp.h>
#include <time.h>

static __attribute__((noipa)) void nap(long milliseconds)
{
    nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL);
}

static __attribute__((noipa)) void uneven(int sleeper)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == sleeper)
        nap(100);
}

static __attribute__((noipa)) void serial(void) { nap(900); }

static __attribute__((noipa)) void tasks(int depth)
{
    if (depth == 0) {
        nap(1);
        return;
    }
#pragma omp task
    tasks(depth - 1);
#pragma omp task
    tasks(depth - 1);
#pragma omp taskwait
}

int main(int argc, char **argv)
{
    if (argc > 1) {
#pragma omp parallel num_threads(2)
#pragma omp single
        tasks(9);
        return 0;
    }
    uneven(0);
    serial();
    uneven(1);
    uneven(0);
    serial();
    return 0;
}
