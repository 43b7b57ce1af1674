/* The build chooses the STEP of a loop. Only in the first is the atomic update what takes the time. */
#include <math.h>

#define ATOMIC _Pragma("omp atomic")
#define COUNT ATOMIC bins[i % 16]++
#define DIVIDE for (int k = 0; k < 40; k++) x = 1 / (x + 1.3); ATOMIC sum += x
#define CALL ATOMIC sum += jn(400, x + 500.5)

long bins[16];
double sum;

int main(void)
{
#pragma omp parallel for num_threads(2)
    for (unsigned i = 0; i < STEPS; i++) {
        double x = i;
        STEP;
    }
    return 0;
}
