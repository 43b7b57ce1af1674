// A hot callee that is too small for a probe. With -DEOS, this is its own object.
#include <math.h>
#include <stdio.h>
double eos(double x);
#ifdef EOS
double eos(double x)
{
    return pow(x, 1.4) + exp(-x) * log(x);
}
#else
double hydro(int n)
{
    double s = 0;
    for (int i = 1; i < n; i++)
        s += eos(1 + i * 1e-7);
    return s;
}
int main()
{
    printf("%g\n", hydro(20000000));
}
#endif
