/* Allocates through malloc's family and the C library, on several threads. With an argument it also forks, or is killed. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 4, BLOCKS = 5000 };

static void *blocks[THREADS][BLOCKS];
static volatile size_t too_much = SIZE_MAX / 2;

void lose_plain(void)
{
    for (int i = 0; i < 10; i++)
        memset(malloc(100), 1, 100); /* the leaking line */
}

void lose_others(void)
{
    void *aligned, *grown = realloc(realloc(NULL, 10), 3000);
    assert(!realloc(grown, too_much) && !malloc(too_much) && errno == ENOMEM && !calloc(too_much, 4));
    free(realloc(malloc(8), 0));
    assert(calloc(7, 11) && reallocarray(NULL, 3, 5) && malloc(0) && strdup("twelve bytes"));
    assert(posix_memalign(&aligned, 256, 500) == 0 && (uintptr_t)aligned % 256 == 0);
    assert(posix_memalign(&aligned, 24, 500) == EINVAL && malloc_usable_size(aligned) >= 500);
    assert((uintptr_t)aligned_alloc(64, 128) % 64 == 0 && (uintptr_t)memalign(8192, 40) % 8192 == 0 && valloc(9));
}

void spike(void)
{
    free(memset(malloc(8 << 20), 1, 1));
}

void churn(size_t size)
{
    free(malloc(size));
}

/* Their stacks differ in one return address only. */
void odd(void)
{
    churn(1);
}

void even(void)
{
    churn(2);
}

void *produce(void *row)
{
    for (int i = 0; i < BLOCKS; i++)
        ((void **)row)[i] = malloc(i % 64 + 1);
    return NULL;
}

void *release(void *row)
{
    for (int i = 1; i < BLOCKS; i++)
        free(((void **)row)[i]);
    return NULL;
}

static void on_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, blocks[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *freed_late;

__attribute__((destructor)) static void tidy(void)
{
    free(freed_late);
}

void lose_in_child(void (*end)(int))
{
    if (fork() == 0) {
        free(blocks[0][0]);
        end(!malloc(1 << 16));
    }
    int status;
    assert(wait(&status) > 0 && status == 0);
}

int main(int argc, char **argv)
{
    setlocale(LC_ALL, "C.UTF-8");
    localtime(&(time_t){0});
    freed_late = malloc(777);
    lose_plain();
    for (int i = 0; i < 2000; i++)
        (i % 2 ? odd : even)();
    spike();
    lose_others();
    on_threads(produce);
    on_threads(release);
    if (argc > 1 && strcmp(argv[1], "fork") == 0) {
        lose_in_child(exit);
        lose_in_child(_exit);
    }
    if (argc > 1 && strcmp(argv[1], "kill") == 0)
        raise(SIGKILL);
    puts("done");
    return 0;
}
