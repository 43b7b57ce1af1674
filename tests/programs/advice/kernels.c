/* Kernels that are well tuned, or whose speed depends on the flags and libraries of the build. */
#include <math.h>
#include <string.h>

enum { N = 256, TILE = 64, LONG = 1 << 18 };

double a[N][N], b[N][N], c[N][N], x[LONG], y[LONG], z[LONG];

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *, const double *,
            const int *, const double *, const int *, const double *, double *, const int *);

static __attribute__((noinline)) void triad(double factor)
{
    for (int i = 0; i < LONG; i++)
        x[i] = y[i] + factor * z[i];
}

static __attribute__((noinline)) void product(void)
{
    for (int kk = 0; kk < N; kk += TILE)
        for (int jj = 0; jj < N; jj += TILE)
            for (int i = 0; i < N; i++)
                for (int k = kk; k < kk + TILE; k++)
                    for (int j = jj; j < jj + TILE; j++)
                        c[i][j] += a[i][k] * b[k][j];
}

static __attribute__((noinline)) void roots(int count)
{
    for (int i = 0; i < count; i++)
        x[i] = sqrt(y[i] + 2);
}

static __attribute__((noinline)) void polynomial(int count)
{
    for (int i = 0; i < count; i++)
        x[i] = ((((y[i] * 2 + 3) * y[i] + 4) * y[i] + 5) * y[i] + 6) * y[i] + 7;
}

int main(int count, char **words)
{
    const int n = N;
    const double one = 1;
    for (int round = 0; round < 2000; round++) {
        if (!strcmp(words[1], "triad"))
            triad(round);
        if (!strcmp(words[1], "product") && round < 60)
            product();
        if (!strcmp(words[1], "blas") && round < 40)
            dgemm_("N", "N", &n, &n, &n, &one, *a, &n, *b, &n, &one, *c, &n);
        if (!strcmp(words[1], "roots"))
            roots(15000 * count);
        if (!strcmp(words[1], "polynomial"))
            polynomial(60000 * count);
    }
}
