/* Each of many threads lives for less than two periods of the samples, and spends half of that in either function. */
#include <pthread.h>

#include "burn.h"

APART void first(void) { burn(0.0043); }
APART void second(void) { burn(0.0043); }

static void *work(void *unused)
{
    first();
    second();
    return unused;
}

int main(void)
{
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        pthread_create(&thread, 0, work, 0);
        pthread_join(thread, 0);
    }
}
