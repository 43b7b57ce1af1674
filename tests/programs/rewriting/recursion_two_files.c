/* Compiled once with -DFIRST and once without: a recursion that no file shows, and that is no tail call. */
#include <stdio.h>

extern volatile int width;
long down(long n), across(long n);

#ifdef FIRST
volatile int width = 1;

long down(long n)
{
    for (int i = 0; i < width; i++)
        n--;
    return n > 0 ? across(n) ^ 1 : 0;
}

int main(void) { printf("%ld\n", down(56000)); }
#else
long across(long n)
{
    for (int i = 0; i < width; i++)
        n--;
    return n > 0 ? down(n) + 3 : 0;
}
#endif
