/* Each kind of OpenACC's constructs, as C and as C++. */
#include <stdio.h>

static int count;

/* On the host, GCC lets a compute construct call this. */
static void nested(void)
{
#pragma acc serial copy(count)
    count++;
}

static void scale(double *a, int n)
{
#pragma acc parallel loop present_or_copy(a[0 : n]) async(1)
    for (int i = 0; i < n; i++)
        a[i] += 1;
#pragma acc wait(1)
}

int main(void)
{
    static double a[100], b[10];
#pragma acc enter data copyin(b)
    for (int round = 0; round < 2; round++)
#pragma acc data copy(a)
    {
        for (int step = 0; step < 3; step++)
            scale(a, 100);
#pragma acc update self(a[0 : 10])
        if (round)
#pragma acc kernels
            for (int i = 0; i < 10; i++)
                b[i] = a[i];
        else
            count += 10;
    }
#pragma acc data copy(count)
#pragma acc parallel num_gangs(1)
    nested();
#pragma acc exit data copyout(b)
    printf("%g %g %d\n", a[0], b[9], count);
    return 0;
}
