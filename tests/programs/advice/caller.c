/* Loops that call the small functions of callee.c: directly, through a `pointer`, or one with a `loop` of its own. */
#include <stdio.h>

unsigned mixed(unsigned a, unsigned b);
unsigned summed(unsigned a, unsigned count);

int main(int count, char **words)
{
    unsigned (*volatile pointer)(unsigned, unsigned) = mixed;
    unsigned sum = 0;
    if (count == 1)
        for (unsigned i = 0; i < 150000000; i++)
            sum += mixed(i, 7);
    else if (words[1][0] == 'p')
        for (unsigned i = 0; i < 100000000; i++)
            sum += pointer(i, 7);
    else
        for (unsigned i = 0; i < 3000000; i++)
            sum += summed(i, 40);
    printf("%u\n", sum);
}
