// An exception from a callback passes through the library and its wrapper.
#include <cstdio>
#include "odd.h"

static int thrower(int x) { throw x; }

static int deeper(int x)
{
    volatile char room[1000] = {};
    return odd_by_typedef(x) + room[0];
}

int main()
{
    int sum = 0;
    for (int round = 0; round < 3; round++) {
        try {
            odd_apply(thrower, round);
        } catch (int x) {
            sum += deeper(x);
        }
    }
    std::printf("%d\n", sum);
}
