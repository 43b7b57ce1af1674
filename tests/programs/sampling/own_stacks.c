/* Works on stacks that have no room for a sample, and uses what the C library keeps its own signals for. */
#define _GNU_SOURCE
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"

#define SHOW(expression) printf("%s = %ld\n", #expression, (long)(expression))

enum { PAGE = 4096 };

/* With an inaccessible page below. */
static char *guarded(size_t size)
{
    char *memory = mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, PAGE, PROT_NONE);
    return memory + PAGE;
}

APART void in_fiber(void)
{
    burn(0.03);
}

static void use_a_fiber(void)
{
    static ucontext_t outer, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = guarded(PAGE), .ss_size = PAGE};
    fiber.uc_link = &outer;
    makecontext(&fiber, in_fiber, 0);
    swapcontext(&outer, &fiber);
}

/* Nothing may write below the stack pointer's red zone. */
APART int leaves_the_stack_alone(void)
{
    volatile char *below = (char *)__builtin_frame_address(0) - 4 * PAGE;
    for (int i = 0; i < 3 * PAGE; i++)
        below[i] = 7;
    burn(0.03);
    int changed = 0;
    for (int i = 0; i < 3 * PAGE; i++)
        changed += below[i] != 7;
    return changed == 0;
}

static stack_t alternate;
static volatile int is_on_alternate;

static void handle(int number)
{
    is_on_alternate = (size_t)((char *)&number - (char *)alternate.ss_sp) < alternate.ss_size;
    burn(0.03);
}

static void show_alternate_stack(void)
{
    stack_t found;
    sigaltstack(NULL, &found);
    SHOW(found.ss_flags);
    SHOW(found.ss_size);
}

static void use_alternate_stacks(void)
{
    show_alternate_stack();
    alternate = (stack_t){.ss_sp = guarded(PAGE), .ss_size = 2048};
    SHOW(sigaltstack(&alternate, NULL));
    burn(0.03);
    show_alternate_stack();

    alternate = (stack_t){.ss_sp = guarded(2 * PAGE), .ss_size = 2 * PAGE};
    SHOW(sigaltstack(&alternate, NULL));
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    SHOW(is_on_alternate);
    sigaction(SIGUSR1, NULL, &action);
    SHOW(*(long *)&action.sa_mask);
    burn(0.03);
    SHOW(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
    show_alternate_stack();
}

static void use_much_stack(int number)
{
    volatile char room[512 * 1024];
    for (size_t i = sizeof room; i > 0; i--)
        room[i - 1] = (char)number;
}

APART static void leave_a_local_stack(void)
{
    char local[8 * PAGE];
    sigaltstack(&(stack_t){.ss_sp = local, .ss_size = sizeof local}, NULL);
    STAY();
}

static void be_careless(void)
{
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = use_much_stack, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR2);
    leave_a_local_stack();
    SHOW(leaves_the_stack_alone());
}

static jmp_buf back;
static volatile int has_jumped;

static void jump_back(int number) { longjmp(back, number); }

static void *caller;
static volatile int finds_caller;

static void look_back(int number)
{
    void *frames[32];
    is_on_alternate = (size_t)((char *)&number - (char *)alternate.ss_sp) < alternate.ss_size;
    finds_caller = 0;
    for (int count = backtrace(frames, 32); count > 0; count--)
        finds_caller |= frames[count - 1] == caller;
}

/* The stack stays registered, and so does a handler that would run there. */
APART static void free_a_stack(void)
{
    backtrace(&caller, 1);
    caller = __builtin_return_address(0);
    alternate = (stack_t){.ss_sp = guarded(16 * PAGE), .ss_size = 16 * PAGE};
    sigaltstack(&alternate, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = jump_back, .sa_flags = SA_ONSTACK | SA_NODEFER}, NULL);
    if (!setjmp(back))
        raise(SIGUSR2);
    struct sigaction action = {.sa_handler = look_back, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    SHOW(is_on_alternate);
    SHOW(finds_caller);
    sigaction(SIGUSR1, NULL, &action);
    SHOW(action.sa_handler == look_back);
    mprotect(alternate.ss_sp, alternate.ss_size, PROT_NONE);
    burn(0.03);
    show_alternate_stack();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static void *sleeps(void *unused)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR2);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = jump_back, .sa_flags = SA_ONSTACK | SA_NODEFER}, NULL);
    if (!setjmp(back))
        raise(SIGUSR2);
    has_jumped = 1;
    for (;;)
        pause();
    return unused;
}

static void use_the_librarys_signals(void)
{
    sigset_t all, pending;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_t sleeper;
    pthread_create(&sleeper, NULL, sleeps, NULL);
    do
        burn(0.03);
    while (!has_jumped);
    SHOW(setuid(getuid()));
    void *result;
    pthread_cancel(sleeper);
    pthread_join(sleeper, &result);
    SHOW(result == PTHREAD_CANCELED);
    sigemptyset(&pending);
    sigpending(&pending);
    SHOW(sigisemptyset(&pending));
}

int main(void)
{
    burn(0);
    use_a_fiber();
    SHOW(leaves_the_stack_alone());
    use_alternate_stacks();
    SHOW(leaves_the_stack_alone());
    free_a_stack();
    be_careless();
    use_the_librarys_signals();
    return 0;
}
