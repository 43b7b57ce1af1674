/* `farewell N SECONDS`: N threads work one after another, and main ends as a thread. A library's function runs in
 * the last round of each thread's destructors, and at exit. */
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "burn.h"

void farewell(void);

static pthread_key_t key;

static void count_round(void *round)
{
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(key, (char *)round + 1);
    else
        farewell();
}

APART static void *work(void *seconds)
{
    pthread_setspecific(key, (void *)1);
    burn(atof(seconds));
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    pthread_key_create(&key, count_round);
    atexit(farewell);
    for (int i = 0; i < atoi(argv[1]); i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, argv[2]);
        pthread_join(thread, NULL);
    }
    pthread_exit(NULL);
}
