/* Takes sines for half a second. */
#include <math.h>
#include <time.h>

enum { N = 100000 };

double waves[N];

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 2)
        for (int i = 0; i < N; i++)
            waves[i] = sin(waves[i] + i);
    return 0;
}
