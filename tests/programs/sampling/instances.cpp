// Two instances of nested templates take the same call path.
#include "burn.h"

template <class Work> __attribute__((noinline)) void apply(Work work)
{
    work();
    __asm__ volatile("");
}

template <class Number> __attribute__((noinline)) void solve(Number)
{
    apply([] { burn(0.1); });
    __asm__ volatile("");
}

int main()
{
    solve(1);
    solve(1.0);
}
