/* Slow code of each kind. `planted KIND` runs it, and `planted KIND twin` the same with the advice applied.
 * A comment `KIND` marks the line that the finding must name. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { N = 2048, SHORT = 512, LARGE = 40 << 20 };

static double u[N][N], x[SHORT], y[SHORT];
static volatile double exponent = 3, sink;
static void *volatile block;
static int is_twin;

static void unoptimised(void)
{
    static unsigned cells[2][SHORT] = {{1, 2, 3}};
    for (int i = 0, j = 0; i < 60000000; i++, j = i % (SHORT - 2)) /* unoptimised */
        cells[1][j + 1] += cells[0][j] + 2 * cells[0][j + 1] + cells[0][j + 2];
    sink = cells[1][1];
}

static void scalar_loop(void)
{
    for (int round = 0; round < 1200; round++) {
        if (is_twin) {
            for (int i = 1; i < SHORT; i++)
                for (int j = 0; j < 128; j++)
                    u[i][j] = u[i - 1][j] * 0.5 + 1;
            continue;
        }
        for (int j = 0; j < 128; j++)
            for (int i = 1; i < SHORT; i++) /* scalar_loop */
                u[j][i] = u[j][i - 1] * 0.5 + 1;
    }
}

static void strided_loop(void)
{
    for (int round = 0; round < 10; round++) {
        if (is_twin) {
            for (int j = 0; j < N; j++)
                for (int i = 0; i < N / 2; i++)
                    u[j][i] += round;
            continue;
        }
        for (int i = 0; i < N / 2; i++)
            for (int j = 0; j < N; j++) /* strided_loop */
                u[j][i] += round;
    }
}

static void library_time(void)
{
    double power = exponent;
    for (int round = 0; round < 20000; round++)
        for (int i = 0; i < SHORT; i++) {
            x[i] = round + i + 0.5;
            if (is_twin)
                y[i] += x[i] * x[i] * x[i];
            else
                y[i] += pow(x[i], power); /* library_time */
        }
}

static void allocation(void)
{
    block = malloc(4096);
    for (int i = 0; i < 8000000; i++) {
        if (!is_twin) {
            free(block);
            block = malloc(2048 + i % 64); /* allocation */
        }
        *(char *)block = (char)i;
    }
}

static void page_faults(void)
{
    block = malloc(LARGE);
    for (int round = 0; round < 12; round++) {
        if (!is_twin) {
            free(block);
            block = malloc(LARGE);
        }
        char *bytes = block;
        for (int i = 0; i < LARGE; i += 4096)
            bytes[i] = (char)round; /* page_faults */
    }
}

static void io(void)
{
    FILE *file = fopen("out.dat", "w");
    for (int i = 0; i < 100000; i++) {
        fwrite(&i, sizeof i, 1, file);
        if (!is_twin)
            fflush(file); /* io */
    }
    fclose(file);
}

static __attribute__((noinline)) void blocked(void) /* blocked */
{
    for (int i = 0; i < 10 && !is_twin; i++)
        usleep(50000);
}

/* Each step waits for the one before, so two hardware threads of one core are as good as two cores. */
static void placement(void)
{
#pragma omp parallel num_threads(2)
    {
        unsigned long state = 1;
        for (int i = 0; i < 100000000; i++) /* placement */
            state = (state ^ state >> 7) * 6364136223846793005 + 1;
        sink = (double)state;
    }
}

#define KIND(name) {#name, name}

static const struct {
    const char *name;
    void (*run)(void);
} kinds[] = {KIND(unoptimised), KIND(scalar_loop), KIND(strided_loop), KIND(library_time), KIND(allocation),
             KIND(page_faults), KIND(io),          KIND(blocked),      KIND(placement)};

int main(int count, char **words)
{
    is_twin = count > 2;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (!strcmp(words[1], kinds[i].name))
            kinds[i].run();
    sink = u[1][1] + y[1];
}
