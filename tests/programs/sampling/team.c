/* Each of two threads spends 0.15 s in a function that is to get no probe, and the first 0.1 s more alone. */
#include "burn.h"

APART void unprobed_work(double seconds) { burn(seconds); }
APART void unprobed_setup(void) { burn(0.1); }

APART void solve(void)
{
#pragma omp parallel num_threads(2)
    {
        unprobed_work(0.15);
        STAY();
    }
    STAY();
}

APART void unprobed_driver(void)
{
    solve();
    STAY();
}

int main(void)
{
    unprobed_setup();
    unprobed_driver();
    return 0;
}
