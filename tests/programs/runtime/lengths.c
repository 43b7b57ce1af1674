/* Functions whose calls have known lengths. Prints the calls of each, and the time that they took: undisturbed, going
 * by the processor time of the median batch, and by the wall clock. On a quiet machine the two agree. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))
#define HIDDEN static inline __attribute__((always_inline, no_instrument_function))

static volatile unsigned long sink;

HIDDEN double seconds(clockid_t clock)
{
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

/* A chain of multiplications, a little over a nanosecond each. It starts from the last call's result. */
HIDDEN void spin(long steps)
{
    unsigned long x = sink;
    for (long i = 0; i < steps; i++)
        x = x * x + 1;
    sink = x;
}

PROBED void steady(long i) { spin(500); }
PROBED void every_other(long i) { spin(i % 2 ? 200 : 900); }
PROBED void one_in_64(long i) { spin(i % 64 ? 300 : 9000); }
PROBED void one_in_65(long i) { spin(i % 65 ? 300 : 9000); }
PROBED void spiky(long i) { spin(i % 100 == 99 ? 20000 : 5); }
PROBED void chore(void) { spin(1000000); }
PROBED void rarely_calls(long i) { i == 4000 ? chore() : spin(300); }
PROBED void above_rare_call(long i) { rarely_calls(i); }
PROBED void turns_to_chores(long i) { i < 20000 ? spin(300) : chore(); }
PROBED void rarely_forks(long i)
{
    spin(300);
    if (i == 4000) {
#pragma omp parallel num_threads(1)
        spin(1000000);
    }
}
PROBED void tiny(long steps) { spin(steps); }
PROBED void brief(void) { spin(300); }
PROBED void sweep(long steps) { tiny(steps); }
PROBED void works_and_calls(void) { tiny(1); spin(480); }

static int ascending(const void *a, const void *b) { return *(double *)a < *(double *)b ? -1 : 1; }

HIDDEN void time_calls(const char *name, void (*function)(long), int batches)
{
    enum { BATCH = 64 * 65 };
    double times[batches], start = seconds(CLOCK_MONOTONIC);
    for (int batch = 0; batch < batches; batch++) {
        times[batch] = -seconds(CLOCK_THREAD_CPUTIME_ID);
        for (long i = 0; i < BATCH; i++)
            function(i);
        times[batch] += seconds(CLOCK_THREAD_CPUTIME_ID);
    }
    double wall = seconds(CLOCK_MONOTONIC) - start;
    qsort(times, batches, sizeof *times, ascending);
    printf("%s %d %f %f\n", name, batches * BATCH, batches * times[batches / 2], wall);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "periodic") == 0) {
        time_calls("steady", steady, 250);
        time_calls("every_other", every_other, 250);
        time_calls("one_in_64", one_in_64, 1000);
        time_calls("one_in_65", one_in_65, 1000);
        return 0;
    }
    if (strcmp(argv[1], "rarely-long") == 0) {
        time_calls("above_rare_call", above_rare_call, 100);
        time_calls("rarely_forks", rarely_forks, 100);
        return 0;
    }
    if (strcmp(argv[1], "spikes") == 0) {
        for (long i = 0; i < 1000000; i++)
            spiky(i);
        return 0;
    }
    if (strcmp(argv[1], "brief") == 0) {
        for (long i = 0; i < 1000000; i++)
            brief();
        return 0;
    }
    if (strcmp(argv[1], "chores") == 0) {
        double start = seconds(CLOCK_MONOTONIC);
        for (long i = 0; i < 20200; i++)
            turns_to_chores(i);
        printf("%f", seconds(CLOCK_MONOTONIC) - start);
        /* Room in main's time, which caps an estimate. */
        usleep(300000);
        return 0;
    }
    if (strcmp(argv[1], "long-by-turns") == 0)
        for (int i = 0; i < 40; i++)
            sweep(i % 2 ? 1 : 500000);
    if (strcmp(argv[1], "caller") == 0)
        for (int i = 0; i < 300000; i++)
            works_and_calls();
    if (strcmp(argv[1], "long-elsewhere") == 0)
        for (int step = 0; step < 300; step++) {
            sweep(20000);
            for (long i = 0; i < 1000; i++)
                tiny(1);
            /* So that the first steps hold enough short visits for a stop, before the long ones add up. */
            for (long i = 0; step == 4 && i < 100000; i++)
                tiny(1);
        }
    if (strcmp(argv[1], "long-at-first") == 0)
        for (int i = 0; i < 4; i++)
            sweep(5000);
    if (strncmp(argv[1], "long-", 5) == 0)
        usleep(200000);
    for (long i = 0; i < 3000000; i++)
        tiny(1);
    if (strcmp(argv[1], "turns-long") == 0)
        for (double start = seconds(CLOCK_MONOTONIC); seconds(CLOCK_MONOTONIC) - start < 2;)
            tiny(20000);
    return 0;
}
