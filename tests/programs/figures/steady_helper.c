/* A short function that always takes the same time. Its probe is stopped, so only early visits are counted. */
#include <time.h>

static volatile double cell = 1;

__attribute__((noinline)) void helper(void)
{
    for (int i = 0; i < 12; i++)
        cell = cell * 0.5 + 1;
}

int main(void)
{
    while (clock() < 0.5 * CLOCKS_PER_SEC)
        for (int i = 0; i < 100000; i++)
            helper();
}
