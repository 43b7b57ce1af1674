/* Keeps 2 MiB more in each of 70 steps of a tenth of a second. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIZE = 2 << 20 };

char *volatile kept;

__attribute__((noinline)) void remember(void)
{
    kept = malloc(SIZE);
    memset(kept, 1, SIZE);
}

__attribute__((noinline)) void first_half(void)
{
    usleep(100000);
}

__attribute__((noinline)) void second_half(void)
{
    usleep(100001);
}

int main(void)
{
    for (int step = 0; step < 70; step++) {
        remember();
        step < 35 ? first_half() : second_half();
    }
}
