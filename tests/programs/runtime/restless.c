/* Never ends, and keeps making threads, teams, tasks and new call paths. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static volatile unsigned sink;

static void prepare(void) { sink++; }
static void left(unsigned bits);
static void right(unsigned bits) { if (bits > 1) (bits & 1 ? left : right)(bits >> 1); }
static void left(unsigned bits) { if (bits > 1) (bits & 1 ? left : right)(bits >> 1); }

static void *roam(void *unused)
{
    for (int i = 0; i < 20; i++)
        left(sink++ * 2654435761u >> 20);
    return unused;
}

int main(void)
{
    alarm(60);
    for (int i = 0; i < 10; i++)
        prepare();
    puts("ready");
    fflush(stdout);
    for (;;) {
        pthread_t thread;
        pthread_create(&thread, NULL, roam, NULL);
#pragma omp parallel
        {
#pragma omp task
            roam(NULL);
#pragma omp barrier
            roam(NULL);
        }
        pthread_join(thread, NULL);
    }
}
