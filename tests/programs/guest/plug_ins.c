/* Loads 40 plug-ins, and says whether nearly all thread keys are still free. */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

int main(void)
{
    for (int i = 1; i <= 40; i++) {
        char name[20];
        sprintf(name, "./%d.so", i);
        ((void (*)(void))dlsym(dlopen(name, RTLD_NOW), "serve"))();
    }
    int keys = 0;
    for (pthread_key_t key; pthread_key_create(&key, NULL) == 0;)
        keys++;
    puts(keys > PTHREAD_KEYS_MAX - 12 ? "free" : "taken");
}
