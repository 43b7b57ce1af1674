// about: Clang evaluates the condition and the chunk size of a combined directive once, and still does after the split.
// build: clang -O2 -fopenmp
// visits: omp parallel = 8
// visits: omp for = 6
// visits: omp taskloop = 1
#include <stdio.h>

static int calls[4];

static int counted(int which, int value)
{
    __atomic_fetch_add(&calls[which], 1, __ATOMIC_SEQ_CST);
    return value;
}

int main(void)
{
    int cells[8];
#pragma omp parallel for schedule(monotonic : dynamic, counted(0, 1))
    for (int i = 0; i < 8; i++)
        cells[i] = i;
#pragma omp parallel for default(none) shared(cells) schedule(static, counted(1, 2))
    for (int i = 0; i < 8; i++)
        cells[i]++;
#pragma omp parallel for simd if (counted(2, 1))
    for (int i = 0; i < 8; i++)
        cells[i]++;
#pragma omp parallel master taskloop if (counted(3, 1))
    for (int i = 0; i < 8; i++)
        cells[i]++;
    printf("%d %d %d %d\n", calls[0], calls[1], calls[2], calls[3]);
}
