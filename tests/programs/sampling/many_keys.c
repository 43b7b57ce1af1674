/* Uses up the keys for which each thread has room, opens a plug-in, and has threads allocate. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static void *allocate(void *unused)
{
    for (struct timespec used = {0}; used.tv_sec == 0 && used.tv_nsec < 10000000;) {
        for (int i = 0; i < 2000; i++) {
            void *volatile memory = malloc(5000);
            free(memory);
        }
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return unused;
}

int main(void)
{
    pthread_key_t key;
    for (int i = 0; i < 32; i++)
        pthread_key_create(&key, NULL);
    if (!dlopen("./plug_in.so", RTLD_NOW))
        return 1;
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, allocate, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
