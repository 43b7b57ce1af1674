/* Reaps children of every kind, if it has an argument. */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int c, char **v)
{
    int n = 0;
    for (int i = 0; i < 3; i++)
        if (!fork())
            _exit(0);
    while (waitpid(-1, 0, c > 1 ? __WALL : 0) > 0)
        n++;
    printf("reaped %d\n", n);
}
