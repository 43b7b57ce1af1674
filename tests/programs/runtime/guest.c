/* Looks for signs of the runtime, and owns names that POSIX also uses. Prints what it finds. */
#include <errno.h>
#include <fenv.h>
#include <stdio.h>

extern char **environ;
int wait(int *status), dup(int file), feenableexcept(int exceptions);

static int own_calls;
int mkdir(int n) { return own_calls += n; }
int open(int n) { return own_calls += n; }
int getpid(int n) { return own_calls += n; }
int mmap(int n) { return own_calls += n; }

static void fresh(void) {}

int main(void)
{
    int at_start = errno, variables = 0, waited;
    printf("floating-point flags %d\n", fetestexcept(FE_ALL_EXCEPT));
    feenableexcept(FE_ALL_EXCEPT);
    errno = 1234;
    fresh();
    printf("errno %d %d\n", at_start, errno);
    waited = wait(NULL);
    printf("wait %d %d\n", waited, errno == ECHILD);
    printf("next descriptor %d\n", dup(0));
    while (environ[variables])
        variables++;
    printf("variables %d, own calls %d\n", variables, own_calls);
    return 0;
}
