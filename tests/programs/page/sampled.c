/* Computes for a fifth of a second, writes 100 bytes, and leaks 1 MiB. */
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void spin(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 1000000; i++) {}
}

int main(void)
{
    spin();
    char *kept = calloc(1 << 20, 1);
    return write(creat("result", 0600), kept, 100) != 100;
}
