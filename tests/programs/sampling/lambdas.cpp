// Two lambdas with probes spend their time in a function without one, and two without probes share a loop.
#include <functional>

static volatile int steps = 4000000;
static volatile double sink;

static inline double scale(double x)
{
    return 1 / (4 + 1 / (3 + 1 / (2 + 1 / (x + 1.5))));
}

template <class Work> void each(int count, Work work)
{
    for (int i = 0; i < count; i++)
        work();
}

__attribute__((noinline)) void call(const std::function<void()> &work)
{
    work();
    sink = 0;
}

int main(int count, char **)
{
    each(count, [] {
        double x = sink;
        for (int i = steps; i > 0; i--)
            x = scale(x);
        sink = x;
    });
    call([] {
        double x = sink;
        for (int i = steps; i > 0; i--)
            x = scale(x);
        sink = x;
    });

    auto first = [](double x) { return 1 / (5 + 1 / (3 + 1 / (x + 1))); };
    auto second = [](double x) { return 1 / (6 + 1 / (4 + 1 / (x + 2))); };
#pragma omp parallel num_threads(1)
    {
        double x = sink;
        for (int i = steps / 2; i > 0; i--)
            x = second(first(x));
        sink = x;
    }
}
