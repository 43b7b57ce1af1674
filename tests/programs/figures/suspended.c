// a and b do equal work, but the process is stopped for a while in a.
#include <signal.h>
volatile double s;
__attribute__((noinline)) void a(void)
{
    raise(SIGSTOP);
    for (long i = 0; i < 50000000; i++)
        s += i;
}
__attribute__((noinline)) void b(void)
{
    for (long i = 0; i < 50000000; i++)
        s += i;
}
int main()
{
    a();
    b();
}
