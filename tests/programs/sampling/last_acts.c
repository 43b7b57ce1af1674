/* Destructors do what $ACT says, and the program prints "done" if that has done no harm. With -DLIBRARY, this is a
 * library of the program. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define ACT_IS(name) (strcmp(getenv("ACT"), name) == 0)

extern void *early_stack;

void *set_stack(void);
void free_stack(void *stack);

#ifdef LIBRARY
enum { STACK = 1 << 16 };

void *early_stack;
static timer_t timer;

void *set_stack(void)
{
    void *stack = mmap(0, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK}, NULL);
    return stack;
}

/* It stays registered. */
void free_stack(void *stack)
{
    mprotect(stack, STACK, PROT_NONE);
    burn(0.05);
}

__attribute__((constructor)) static void open_library(void)
{
    early_stack = ACT_IS("stack") || ACT_IS("stack-in-main") ? set_stack() : NULL;
}

/* Streams are flushed after all handlers of `exit`. */
static ssize_t check_timer(void *cookie, const char *text, size_t size)
{
    _exit(timer_gettime(timer, &(struct itimerspec){0}) != 0);
}

__attribute__((destructor)) static void close_library(void)
{
    int status = 0;
    if (early_stack)
        free_stack(early_stack);
    if (ACT_IS("fork") && fork() == 0) {
        timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer);
        fputs("x", fopencookie(NULL, "w", (cookie_io_functions_t){.write = check_timer}));
        return;
    }
    if (ACT_IS("fork"))
        wait(&status);
    puts(status ? "the child has lost its timer" : "done");
}
#else
static void unload(void *plug_in)
{
    dlclose(plug_in);
}

static void *work(void *unused)
{
    pthread_key_t key;
    void *stack = ACT_IS("thread-stack") ? set_stack() : NULL, *plug_in = dlopen("./plug_in.so", RTLD_NOW);
    ((void (*)(void))dlsym(plug_in, "serve"))();
    pthread_key_create(&key, stack ? free_stack : unload);
    pthread_setspecific(key, stack ? stack : plug_in);
    return unused;
}

int main(void)
{
    if (ACT_IS("stack-in-main"))
        free_stack(early_stack);
    for (int i = 0; i < 3 && (ACT_IS("thread-stack") || ACT_IS("unload")); i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    }
    return ACT_IS("unload") && system("test $(grep -c ^ID /proc/$PPID/timers) -le 1") != 0;
}
#endif
