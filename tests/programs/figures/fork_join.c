/* Nearly all time goes into starting and ending teams. */
#include <stdio.h>
double a[64];
int main()
{
    for (int t = 0; t < 20000; t++) {
#pragma omp parallel for
        for (int i = 0; i < 64; i++)
            a[i] += i;
    }
    printf("%g\n", a[5]);
}
