/* Uses 0.1 s in each of the places that a sampler must follow. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "burn.h"

APART void *in_masked_thread(void *unused) { burn(0.1); return unused; }
APART int in_c_thread(void *unused) { burn(0.1); return 0; }
APART void in_handler(int number) { burn(0.1); }
APART void in_child(void) { burn(0.1); }
APART void after_exec(void) { burn(0.1); }

APART void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        burn(0.1);
    STAY();
}

APART void load(const char *file, const char *name)
{
    void *library = dlopen(file, RTLD_NOW);
    ((void (*)(double))dlsym(library, name))(0.1);
    dlclose(library);
}

int main(int count, char **words)
{
    if (count > 1) {
        after_exec();
        return 0;
    }
    signal(SIGUSR1, in_handler);
    raise(SIGUSR1);
    load("./one.so", "one");
    load("./two.so", "two");
    descend(500);

    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    pthread_t posix;
    pthread_create(&posix, NULL, in_masked_thread, NULL);
    pthread_join(posix, NULL);
    thrd_t standard;
    thrd_create(&standard, in_c_thread, NULL);
    thrd_join(standard, NULL);

    if (fork() == 0) {
        in_child();
        execl(words[0], words[0], "again", NULL);
    }
    wait(NULL);
    return 0;
}
