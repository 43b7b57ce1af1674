/* A library whose constructor sets a handler that needs much stack, and with -DPROGRAM what uses it. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 1 << 20 };

void show_handler(const stack_t *stack);

#ifdef PROGRAM
int main(int count, char **words)
{
    static char room[SIZE];
    stack_t stack = {.ss_sp = room, .ss_size = SIZE};
    volatile char *data = calloc(SIZE, 1);
    if (count > 1)
        sigaltstack(&stack, NULL);
    raise(SIGUSR1);
    show_handler(&stack);
    int changed = 0;
    for (int i = 0; i < SIZE; i++)
        changed += data[i];
    printf("changed %d\n", changed);
}
#else
static char *volatile place;

static void handle(int number)
{
    volatile char room[SIZE / 2];
    for (int i = sizeof room - 1; i >= 0; i -= 512)
        room[i] = 1;
    place = __builtin_frame_address(0);
}

__attribute__((constructor)) static void start(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
}

void show_handler(const stack_t *stack)
{
    struct sigaction found;
    sigaction(SIGUSR1, NULL, &found);
    printf("set %d, on the stack %d, ", found.sa_handler == handle, (size_t)(place - (char *)stack->ss_sp) < SIZE);
}
#endif
