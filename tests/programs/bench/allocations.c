/* Allocates and frees at several depths of the stack, with many blocks alive, on as many threads as the argument says. */
#include <pthread.h>
#include <stdlib.h>

enum { ALIVE = 50000, CALLS = 2000000, MOST_THREADS = 64 };

static __attribute__((noinline)) void *allocate(unsigned depth, size_t size)
{
    void *volatile block = depth ? allocate(depth - 1, size) : malloc(size);
    return block;
}

static void *work(void *unused)
{
    void **blocks = calloc(ALIVE, sizeof *blocks);
    for (unsigned i = 0, random = 1; i < CALLS; i++) {
        random = random * 1664525 + 1013904223;
        void **slot = &blocks[(random >> 8) % ALIVE];
        free(*slot);
        *slot = allocate(random >> 28, 16 + (random >> 20) % 256);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    int count = argc > 1 ? atoi(argv[1]) % MOST_THREADS : 1;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
