// about: Probes must be valid C++98, with another compiler and every warning that is likely to mind them.
// build: clang++ -O2 -std=c++98 -pedantic-errors -fopenmp -Wall -Wextra -Wshadow -Wold-style-cast -Werror
// visits: Counter = 1
// visits: add = 4
// visits: fused = 1
// visits: omp parallel = 2
// visits: omp for = 2
// visits: omp_set_lock = 4
// visits: omp_unset_lock = 4
// visits: omp_test_lock = 1
// path: omp for > add > omp_set_lock = 4
#include <cstdio>
#include <omp.h>

template <class T> class Counter {
    omp_lock_t lock;

public:
    T total;
    Counter() throw() : total(0) { omp_init_lock(&lock); }
    void add(T v) throw(int)
    {
        ::omp_set_lock(&lock);
        total += v;
        omp_unset_lock(&lock);
    }
    bool is_free() { return omp_test_lock(&lock) && total > 0; }
};

static double fused(double a, double b)
{
#pragma STDC FP_CONTRACT OFF
    return a * b + 1;
}

int main()
{
    Counter<int> counter;
#pragma omp parallel for
    for (int i = 0; i < 4; i++)
        counter.add(i);
    std::printf("%d %d %g\n", counter.total, counter.is_free(), fused(2, 3));
}
