/* Touches 2,000 fresh pages in one function, computes in another, and marks a third for delayed sampling. */
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

void hpctoolkit_sampling_start(void) __attribute__((weak));
void hpctoolkit_sampling_stop(void) __attribute__((weak));

APART void touches(void)
{
    long page = sysconf(_SC_PAGESIZE);
    volatile char *memory = mmap(0, 2000 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, 2000 * page, MADV_NOHUGEPAGE);
    for (int i = 0; i < 2000; i++)
        memory[i * page] = 1;
}

APART void computes(void) { burn(0.1); }
APART void chosen(void) { burn(0.05); }
APART void afterwards(void) { burn(0.05); }

int main(void)
{
    touches();
    computes();
    if (hpctoolkit_sampling_start)
        hpctoolkit_sampling_start();
    chosen();
    if (hpctoolkit_sampling_stop)
        hpctoolkit_sampling_stop();
    afterwards();
    return 0;
}
