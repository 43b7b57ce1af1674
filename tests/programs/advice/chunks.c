/* Hands out the steps of a loop CHUNK at a time. */
#include <time.h>

double a[100000];

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 2) {
#pragma omp parallel for schedule(dynamic, CHUNK) num_threads(2)
        for (int i = 0; i < 100000; i++)
            a[i] = 1 / (a[i] + 1);
    }
    return 0;
}
