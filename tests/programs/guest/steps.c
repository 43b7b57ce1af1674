/* Takes short steps, says so by the file `begun`, and goes on until the file `stop` exists. Then its profile grows.
 * Prints the number of steps, and exits with its argument. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int sink;

static void step(void) { sink++; }

static void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    sink++;
}

int main(int count, char **words)
{
    int steps = 0;
    do {
        for (int i = 0; i < 500; i++, steps++)
            step();
        close(creat("begun", 0666));
        usleep(10000);
    } while (access("stop", F_OK) != 0);
    descend(2000);
    printf("%d\n", steps);
    return count > 1 ? atoi(words[1]) : 0;
}
