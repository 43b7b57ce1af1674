/* Works 0.2 s in the destructor of a thread's key, and as long in that of a library, which it is with -DLIBRARY. */
#include <pthread.h>

#include "burn.h"

void greet(void);

#ifdef LIBRARY
void greet(void)
{
}

__attribute__((destructor)) static void close_library(void)
{
    burn(0.2);
}
#else
static pthread_key_t key;

static void close_thread(void *value)
{
    (void)value;
    burn(0.2);
}

static void *work(void *unused)
{
    pthread_setspecific(key, &key);
    return unused;
}

int main(void)
{
    pthread_t thread;
    greet();
    pthread_key_create(&key, close_thread);
    pthread_create(&thread, NULL, work, NULL);
    return pthread_join(thread, NULL);
}
#endif
