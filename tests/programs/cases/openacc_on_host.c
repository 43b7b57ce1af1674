// about: OpenACC keeps working, and what it may run on a device gets no probe.
// build: gcc -O2 -fopenacc
// visits: main = 1
// visits: fill = 1
// visits: square = 0
#include <stdio.h>

#pragma acc routine seq
static int square(int v) { return v * v; }

static void fill(int *a, int n)
{
#pragma acc parallel loop copyout(a[0:n])
    for (int i = 0; i < n; i++)
        a[i] = square(i);
}

int main(void)
{
    int a[5];
    fill(a, 5);
    printf("%d\n", a[4]);
}
