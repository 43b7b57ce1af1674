/* One region is linear in the argument, and one quadratic. */
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static void linear(int n)
{
    usleep(n * 100000);
}

__attribute__((noinline)) static void quadratic(int n)
{
    usleep(n * n * 5000);
}

int main(int argc, char **argv)
{
    linear(atoi(argv[argc - 1]));
    quadratic(atoi(argv[argc - 1]));
    return 0;
}
