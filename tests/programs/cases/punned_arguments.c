// about: Functions that get one object under two types give what they give when they are inlined.
// build: gcc -O2 -w
// visits: lengthen = 1
// visits: halve = 1
#include <stdio.h>

struct length { double metres; };
struct span { double seconds; };
union quantity { struct length length; struct span span; };

double lengthen(struct length *length, struct span *span)
{
    length->metres = 3.0;
    return span->seconds + 3.0;
}

float halve(int *bits, float *real)
{
    *bits = 0x40000000;
    return *real / 2;
}

int main(void)
{
    union quantity quantity = {{0.0}};
    float number = 0;
    double sum = lengthen(&quantity.length, &quantity.span);
    printf("%g %g\n", sum, halve((int *)&number, &number));
}
