/* Writes as many bytes past a block of 100 as the first argument says, after keeping as many blocks as the second. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void on_fault(int number)
{
    _exit(write(STDOUT_FILENO, "handled\n", 8) == 8 ? number : 1);
}

char *make_block(void)
{
    return malloc(100); /* the allocation */
}

void fill(volatile char *block, int size)
{
    for (int i = 0; i < size; i++)
        block[i] = 1; /* the overrun */
}

int main(int argc, char **argv)
{
    if (getenv("HANDLE") && signal(SIGSEGV, on_fault) != SIG_DFL)
        return 1;
    char *block = make_block();
    for (int i = 0; argc > 2 && i < atoi(argv[2]); i++)
        if (!malloc(16))
            return 1;
    for (int i = 0; i < 1000; i++)
        if (mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
            return 1;
    fill(block, 100 + atoi(argv[1]));
    free(block);
    puts("survived");
    return 0;
}
