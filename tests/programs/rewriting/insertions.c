/* One directive of each kind that would be changed for a tested compiler. */
#include <stdio.h>

static int total;

static void add(int value)
{
#pragma omp atomic
    total += value;
}

int main(void)
{
#pragma omp parallel
    {
#pragma omp for
        for (int i = 0; i < 8; i++)
            add(i);
#pragma omp single
        add(1);
#pragma omp parallel num_threads(1)
        add(2);
    }
#pragma omp parallel for
    for (int i = 0; i < 8; i++)
        add(i);
#pragma omp parallel default(none)
    add(3);
    printf("%d\n", total);
}
