/* Nanoseconds per call of a function in a shared library, which this file also is with -DLIBRARY. */
int library_step(int value);

#ifdef LIBRARY
int library_step(int value) { return value + 1; }
#elif !defined(HEADER)
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 50, REPEATS = 100000 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(void)
{
    double best = 1e9;
    int value = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int r = 0; r < REPEATS; r++)
            value = library_step(value);
        double each = (now() - start) / REPEATS;
        if (each < best)
            best = each;
    }
    printf("call %.2f\n", best);
    return value != ROUNDS * REPEATS;
}
#endif
