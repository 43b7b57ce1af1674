/* Five pairs of threads, one pair after another. */
#include <pthread.h>

static pthread_barrier_t both;

__attribute__((noinline)) static void *run_leg(void *unused)
{
    pthread_barrier_wait(&both);
    return unused;
}

int main(void)
{
    pthread_barrier_init(&both, NULL, 2);
    for (int leg = 0; leg < 5; leg++) {
        pthread_t pair[2];
        for (int i = 0; i < 2; i++)
            pthread_create(&pair[i], NULL, run_leg, NULL);
        for (int i = 0; i < 2; i++)
            pthread_join(pair[i], NULL);
    }
    return 0;
}
