/* `farewell N SECONDS`: N threads work one after another. A library's function is the destructor of their key. */
#include <pthread.h>
#include <stdlib.h>

#include "burn.h"

void farewell(void *value);

static pthread_key_t key;

APART static void *work(void *seconds)
{
    pthread_setspecific(key, seconds);
    burn(atof(seconds));
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    pthread_key_create(&key, farewell);
    for (int i = 0; i < atoi(argv[1]); i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, argv[2]);
        pthread_join(thread, NULL);
    }
    return 0;
}
