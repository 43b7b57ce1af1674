/* heavy takes 50%, medium 30% below a library function, and light 20% on a realigned stack of variable size. */
#include <stdlib.h>

#include "burn.h"

static double unit;

APART void heavy(void) { burn(5 * unit); }

APART int medium(const void *a, const void *b)
{
    burn(3 * unit);
    return a < b;
}

APART void light(int size)
{
    _Alignas(64) volatile char aligned[64];
    volatile char varying[size];
    aligned[0] = varying[0] = 1;
    burn(2 * unit);
}

int main(int count, char **words)
{
    unit = atof(words[1]) / 10;
    int pair[2] = {0};
    heavy();
    qsort(pair, 2, sizeof *pair, medium);
    light(count);
    return 0;
}
