/* The destructor of the program's first key finds its thread's signal stack, and leaves no timer behind. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { STACK = 1 << 16 };

static pthread_key_t key;

__attribute__((noipa)) static void take_back(void *stack)
{
    stack_t found;
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &found);
    if (found.ss_sp != stack)
        abort();
    free(stack);
}

static void *work(void *unused)
{
    void *stack = malloc(STACK);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK}, NULL);
    pthread_setspecific(key, stack);
    return unused;
}

int main(void)
{
    pthread_key_create(&key, take_back);
    for (int i = 0; i < 5; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    }
    return system("test $(grep -c ^ID /proc/$PPID/timers) -le 1") != 0;
}
