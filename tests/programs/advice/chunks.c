/* Hands out the STEPS of a loop, CHUNK at a time. */
#include <time.h>

double a[STEPS];

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 2) {
#pragma omp parallel for schedule(dynamic, CHUNK) num_threads(2)
        for (int i = 0; i < STEPS; i++)
            a[i] = 1 / (a[i] + 1);
    }
    return 0;
}
