/* Each of many threads lives for less than two periods of the samples, and spends half of that in either function.
 * Their lengths vary, or they would keep step with the kernel's ticks. */
#include <pthread.h>
#include <stdlib.h>

#include "burn.h"

static double half;

APART void first(void) { burn(half); }
APART void second(void) { burn(half); }

static void *work(void *unused)
{
    first();
    second();
    return unused;
}

int main(void)
{
    for (int i = 0; i < 400; i++) {
        pthread_t thread;
        half = 0.003 + 0.002 * drand48();
        pthread_create(&thread, 0, work, 0);
        pthread_join(thread, 0);
    }
}
