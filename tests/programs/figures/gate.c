/* Sleeps for SLEEP microseconds, or fails at once. */
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    if (getenv("FAIL"))
        exit(1);
    usleep(SLEEP);
    return 0;
}
