/* After a second of setting up, each step is slower than the last, and step 30 has a spike of 300 ms. */
#include <unistd.h>
__attribute__((noinline)) void kernel(int us)
{
    usleep(us);
}
__attribute__((noinline)) void setup(void)
{
    kernel(1000000);
}
__attribute__((noinline)) void halo(int s)
{
    usleep(s == 30 ? 300000 : 200);
}
__attribute__((noinline)) void step(int s)
{
    kernel(1000 + 2000 * s);
    halo(s);
}
__attribute__((noinline)) void solve(void)
{
    for (int s = 0; s < 40; s++)
        step(s);
}
int main()
{
    setup();
    solve();
}
