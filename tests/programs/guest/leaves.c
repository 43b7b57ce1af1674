/* Ends by _exit: at once, or with an argument from a handler whose stack has little room left. */
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static void leave(int number) { _exit(number == SIGUSR1 ? 7 : 1); }

int main(int count, char **words)
{
    if (count == 1)
        _exit(7);
    size_t page = getpagesize(), size = getauxval(AT_MINSIGSTKSZ) > 8192 ? getauxval(AT_MINSIGSTKSZ) + 1024 : 8192;
    char *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, page, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = memory + page, .ss_size = size}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    return 1;
}
