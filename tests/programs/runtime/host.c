/* Loads a plug-in: three times in turn, or with an argument once after the main thread has ended. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <unistd.h>

static void *use_plug_in(void *unused)
{
    void *plug_in = dlopen("./plug_in.so", RTLD_NOW);
    ((void (*)(void))dlsym(plug_in, "serve"))();
    dlclose(plug_in);
    return unused;
}

static void *outlive(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    usleep(100000);
    return use_plug_in(NULL);
}

int main(int count, char **words)
{
    pthread_t thread;
    (void)words;
    if (count > 1) {
        pthread_create(&thread, NULL, outlive, (void *)pthread_self());
        pthread_exit(NULL);
    }
    for (int i = 0; i < 3; i++)
        use_plug_in(NULL);
    return 0;
}
