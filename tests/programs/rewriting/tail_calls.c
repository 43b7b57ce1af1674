/* Compiled once with -DFIRST and once without. Each cycle runs through both objects, and fits the stack only as jumps.
 * `run` ends with an ordinary call of `solve`, which must stay below it. */
#include <stdio.h>

enum { DEPTH = 2000000 };
struct machine {
    long left;
    long (*next)(struct machine *);
};
extern volatile int width;
long even(long n), odd(long n), solve(long n), hop(struct machine *m), skip(struct machine *m);
void ping(long n), pong(long n);

#ifdef FIRST
volatile int width = 1;

long even(long n)
{
    for (int i = 0; i < width; i++)
        n--;
    return n <= 0 ? 0 : odd(n);
}

void ping(long n)
{
    for (int i = 0; i < width; i++)
        n--;
    if (n <= 0) {
        puts("ping");
        return;
    }
    pong(n);
}

long hop(struct machine *m)
{
    for (int i = 0; i < width; i++)
        m->left--;
    if (m->left <= 0)
        return 7;
    return m->next(m);
}

long run(long n)
{
    for (int i = 0; i < width; i++)
        n++;
    return solve(n);
}

int main(void)
{
    struct machine m = {DEPTH, skip};
    ping(DEPTH);
    printf("%ld %ld %ld\n", even(DEPTH), hop(&m), run(1));
    return 0;
}
#else
static long pass_on(long n)
{
    long result = even(n);
    return result;
}

long odd(long n)
{
    for (int i = 0; i < width; i++)
        n--;
    return n <= 0 ? 1 : pass_on(n);
}

void pong(long n)
{
    for (int i = 0; i < width; i++)
        n--;
    switch (n > 0) {
    case 1:
        ping(n);
        break;
    default:
        puts("pong");
    }
}

long skip(struct machine *m)
{
    long result = 9;
    for (int i = 0; i < width; i++)
        m->left--;
    if (m->left > 0)
        result = hop(m);
    return result;
}

long solve(long n)
{
    for (int i = 0; i < width; i++)
        n *= 2;
    return n;
}
#endif
