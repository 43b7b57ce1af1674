/* Calls `hot`, which has no probe, from a function with one, and as the whole work of a thread. With an argument, it is
 * killed at its end. */
#include <pthread.h>
#include <signal.h>

#include "burn.h"

void hot(double seconds);

#if defined(PLAIN)
APART void hot(double seconds)
{
    burn(seconds);
}

void *hot_thread(void *unused)
{
    hot(0.2);
    return unused;
}
#elif defined(PHASE)
APART void phase(void)
{
    hot(0.15);
    burn(0.05);
}
#else
void phase(void);
void *hot_thread(void *unused);

int main(int count, char **words)
{
    pthread_t thread;
    pthread_create(&thread, 0, hot_thread, 0);
    phase();
    pthread_join(thread, 0);
    if (count > 1)
        raise(SIGKILL);
    return 0;
}
#endif
