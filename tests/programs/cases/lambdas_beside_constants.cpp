// about: A lambda keeps its probe unless a constant expression uses it.
// build: g++ -O2 -std=c++23
// visits: kernel = 4
// visits: counts = 1
// visits: typed = 1
// visits: quiet = 1
// visits: square = 0
// visits: twice = 0
// path: main > kernel > leaf = 4
#include <array>
#include <cstdio>
static int leaf(int x) { return x + 1; }
int main()
{
    auto twice = [](int x) { return 2 * x; };
    auto square = [=](int x) { return twice(x) * x / 2; };
    constexpr int size = square(2);
    static_assert([] { return true; }());
    std::array<int, size> cells{};
    auto kernel = [&](int i) { cells[i] = leaf(i); };
    for (int i = 0; i < size; i++)
        kernel(i);
    auto counts = [n = 0] mutable { return ++n; };
    auto typed = [&] -> std::array<int, 1> { return {cells[3]}; };
    auto quiet = [] noexcept { return 2; };
    std::printf("%d %d %d\n", counts(), typed()[0], quiet());
}
