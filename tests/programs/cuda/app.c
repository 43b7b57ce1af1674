/* Known work for the make-believe device. The argument chooses how it ends. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device.h"

#define APART __attribute__((noipa))

APART void solve(void)
{
    /* More launches than are remembered at once. */
    for (int step = 0; step < 100000; step++)
        cudaLaunchKernel((struct work){KERNEL, "_ZN4heat5relaxIdEEvPT_i", .nanoseconds = 2000, .stream = step % 2});
    cudaDeviceSynchronize();
}

APART void replay(void)
{
    /* The two long names differ in their last letters. */
    static char names[2][3000];
    for (int i = 0; i < 2; i++)
        memset(names[i], 'k', 2998), names[i][2998] = '0' + i;
    struct work works[] = {{KERNEL, "ncclDevKernel_AllReduce", .nanoseconds = 500, .stream = 2},
                           {KERNEL, names[0], .nanoseconds = 1, .stream = 2},
                           {KERNEL, names[1], .nanoseconds = 1, .stream = 2},
                           {FILL, .bytes = 1, .nanoseconds = 1, .stream = 2},
                           {TO_PEER, .bytes = 20, .nanoseconds = 1, .stream = 2},
                           {ON_DEVICE, .bytes = 300, .nanoseconds = 1, .stream = 2}};
    for (int launch = 0; launch < 4; launch++)
        cudaGraphLaunch(6, works);
    for (int poll = 0; poll < 200000; poll++)
        cudaEventQuery();
}

APART void *launch_and_leave(void *unused)
{
    cudaLaunchKernel((struct work){KERNEL, "of_thread", .nanoseconds = 1000});
    __asm__ volatile("");
    return unused;
}

static void ignore(void) {}

int main(int count, char **arguments)
{
    const char *ending = count > 1 ? arguments[1] : "";
    cudaMemcpy((struct work){TO_DEVICE, .bytes = 5000000000, .nanoseconds = 3000});
    if (!strcmp(ending, "kill"))
        raise(SIGKILL);
    if (!strcmp(ending, "own")) {
        void *handle = dlopen("libcupti.so.1", RTLD_NOW | RTLD_GLOBAL);
        int (*subscribe)(void *, void (*)(void), void *) = dlsym(RTLD_DEFAULT, "cuptiSubscribe");
        printf("%d\n", subscribe(&handle, ignore, NULL));
        return 0;
    }
    if (!strcmp(ending, "unfinished"))
        cudaLaunchKernel((struct work){KERNEL, "endless"});
    if (*ending)
        return 0;
    load_module((struct work){TO_DEVICE, .bytes = 8, .nanoseconds = 1});
    solve();
    replay();
    cudaMemcpy((struct work){FROM_DEVICE, .bytes = 64, .nanoseconds = 1000});
    pthread_t thread;
    pthread_create(&thread, NULL, launch_and_leave, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        exit(0);
    wait(NULL);
}
