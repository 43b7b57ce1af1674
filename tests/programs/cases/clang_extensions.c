// about: Clang's own extensions and pragmas, among OpenMP directives that macros shape.
// build: clang -O2 -fopenmp -fopenmp-version=51 -fms-extensions -Wall
// visits: twice = 2
// visits: tagged = 1
// visits: vectors = 1
// visits: base = 1
// visits: variant = 2
// visits: exported = 1
// visits: jumps = 1
// visits: omp parallel = 8
// visits: omp for = 6
// visits: omp critical = 2
// visits: omp single = 2
#include <omp.h>
#include <stdio.h>
#define COUNT 2
#define PRAGMA(x) _Pragma(#x)
#define EACH(i, n, ...) PRAGMA(omp parallel for __VA_ARGS__) for (int i = 0; i < (n); i++)
#define LOCKED(s) do { PRAGMA(omp critical(lock)) { s; } } while (0)
#define shared_one total
__attribute__((overloadable)) static int twice(int x) { return 2 * x; }
__attribute__((overloadable)) static double twice(double x) { return 2 * x; }
#pragma clang attribute push(__attribute__((noinline)), apply_to = function)
static int tagged(const int *_Nonnull p) { return *p; }
#pragma clang attribute pop
typedef float four __attribute__((ext_vector_type(4)));
static four vectors(four v)
{
#pragma clang fp contract(fast)
#pragma clang loop unroll_count(COUNT)
    for (int i = 0; i < 4; i++) v.xy += v.zw;
#pragma unroll COUNT
    for (int i = 0; i < 4; i++) v.x++;
    return v;
}
static int variant(void) { return 2; }
#pragma omp declare variant(variant) match(construct = {parallel})
static int base(void) { return 1; }
__declspec(noinline) int __cdecl exported(__int64 x) { return (int)x; }
static int jumps(int n)
{
    static void *const to[] = {&&even, &&odd};
    goto *to[n % 2];
even:
    __asm__ goto("" : : : : odd);
    return 0;
odd:
    return 1;
}
int main(void)
{
    int total = base(), cells[16] = {0};
    EACH(i, 4, reduction(+ : shared_one) num_threads(COUNT)) total += i;
#pragma omp parallel
    {
        int mine = base();
        LOCKED(total += mine);
#pragma omp barrier
#pragma omp single
        __pragma(clang loop vectorize(disable)) for (int i = 0; i < 2; i++) total++;
    }
#pragma omp parallel for collapse(COUNT)
#pragma omp tile sizes(COUNT, COUNT)
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) cells[4 * i + j] = i + j;
#pragma omp parallel for
#pragma omp unroll partial(COUNT)
    for (int i = 0; i < 16; i++) cells[i]++;
    printf("%d %g %d %g %d %d\n", twice(total), twice(1.5), tagged(cells + 15), vectors((four){1, 2, 3, 4}).x, exported(2), jumps(2));
}
