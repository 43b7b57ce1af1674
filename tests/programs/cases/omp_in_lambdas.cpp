// about: OpenMP inside lambdas and templates is measured, and lambdas that are used as constants stay constant.
// build: g++ -O2 -std=c++20 -fopenmp
// visits: for_all = 1
// visits: sweep = 1
// visits: weigh = 8
// visits: omp parallel = 4
// visits: omp for = 4
// visits: omp critical = 4
// visits: omp atomic = 4
// path: main > sweep > omp parallel > omp for > weigh = 4
#include <array>
#include <cstdio>
#include <vector>

static int weigh(int v) { return 3 * v; }

template <class F> void for_all(const std::vector<int> &values, F &&f)
{
#pragma omp parallel for default(none) shared(values, f)
    for (int v : values)
        f(v);
}

static int sizes()
{
    auto twice = [](int n) { return 2 * n; };
    constexpr int four = twice(2);
    return std::array<int, four>{}.size();
}

int main()
{
    std::vector<int> values{ 1, 2, 3, 4 };
    int sum = sizes();
    for_all(values, [&](int v) {
#pragma omp critical
        sum += weigh(v);
    });
    auto sweep = [&] {
#pragma omp parallel for
        for (auto at = values.begin(); at < values.end(); ++at) {
            int w = weigh(*at);
#pragma omp atomic
            sum += w;
        }
    };
    sweep();
    std::printf("%d\n", sum);
}
