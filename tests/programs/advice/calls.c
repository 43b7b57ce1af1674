/* For half a second, a loop takes the STEP that the build chooses. */
#include <math.h>
#include <time.h>

enum { N = 4000 };

double values[N], terms[N];

#define LARGER(x) fmax(fmin(x, 9), 0.25)
#define ROUNDED(x) round(round(x) * 0.3)
/* Most of its time is its own. */
#define DIVIDED(x) lround(1 / (x * x + 3) / (x + 7) / (x + 5) / (x + 2))

__attribute__((noipa)) void advance(int count, double *to, const double *from)
{
    for (int i = 0; i < count; i++) {
        double x = to[i] * 0.5 + from[i];
        to[i] = STEP(x);
    }
}

int main(void)
{
    for (int i = 0; i < N; i++)
        terms[i] = 1.3 + i % 7;
    while (clock() < CLOCKS_PER_SEC / 2)
        advance(N, values, terms);
    return 0;
}
