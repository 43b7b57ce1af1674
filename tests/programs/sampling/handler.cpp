// Spends its time in a handler of exceptions, which GCC moves away from the rest of its function.
#include <stdexcept>

static volatile long sink;

__attribute__((noinline)) void attempt(int round)
{
    if (round >= 0)
        throw std::runtime_error("failed");
}

__attribute__((noinline)) void solve(int round)
{
    try {
        attempt(round);
    } catch (const std::exception &) {
        for (long i = 0; i < 40000000; i++)
            sink = sink + 1;
    }
}

int main()
{
    for (int round = 0; round < 10; round++)
        solve(round);
}
