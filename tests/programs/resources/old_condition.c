/* Uses the condition variables of x86-64's first ABI, which are no more than a pointer. */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#ifdef __x86_64__
__asm__(".symver pthread_cond_init, pthread_cond_init@GLIBC_2.2.5");
__asm__(".symver pthread_cond_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");
__asm__(".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5");
__asm__(".symver pthread_cond_destroy, pthread_cond_destroy@GLIBC_2.2.5");
#endif

int main(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t condition;
    memset(&condition, 0xff, sizeof condition);
    pthread_cond_init(&condition, NULL);
    pthread_mutex_lock(&mutex);
    int result = pthread_cond_timedwait(&condition, &mutex, &(struct timespec){0});
    return result != ETIMEDOUT || pthread_cond_signal(&condition) || pthread_cond_destroy(&condition);
}
