/* Equal times in system calls, in page faults and in the program's own code. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum { SIZE = 16 << 20 };

static double used(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

APART void calls(void)
{
    static char buffer[1 << 18];
    int file = open("/dev/urandom", O_RDONLY);
    for (double start = used(); used() - start < 0.2;)
        if (read(file, buffer, sizeof buffer) < 0)
            return;
}

APART void faults(void)
{
    for (double start = used(); used() - start < 0.2;) {
        volatile char *memory = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < SIZE; i += 4096)
            memory[i] = 1;
        munmap((void *)memory, SIZE);
    }
}

APART void computes(void)
{
    burn(0.2);
}

int main(void)
{
    calls();
    faults();
    computes();
    return 0;
}
