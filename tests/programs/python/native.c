/* The native half of work.py. */
#include <time.h>

void crunch(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

int call_back(void (*function)(void))
{
    function();
    return 1;
}
