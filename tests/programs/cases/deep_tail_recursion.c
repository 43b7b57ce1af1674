// about: Recursion that fits the stack only because the optimiser turns calls into jumps, and shallow recursion that must keep its call paths.
// build: gcc -O2
// visits: count_down = 5000001
// visits: sum_to = 5000001
// visits: is_even = 2500001
// visits: is_odd = 2500000
// visits: walk = 5000001
// visits: step = 5000001
// visits: gcd = 4
// visits: finish = 1
// path: main > gcd > gcd > gcd > gcd = 1
// path: main > finish = 1
#include <stdio.h>

enum { DEPTH = 5000000 };
static long walked;
static int is_odd(long n);

static long count_down(long n, long sum) { return n == 0 ? sum : count_down(n - 1, sum + (n & 3)); }

static long sum_to(long n)
{
    if (n == 0)
        return 0;
    return n + sum_to(n - 1);
}

static int is_even(long n) { if (n == 0) return 1; else return is_odd(n - 1); }
static int is_odd(long n) { if (n == 0) return 0; return is_even(n - 1); }

static void walk(long n)
{
    if (n > 0) {
        walked += n % 7;
        walk(n - 1);
    } else
        walked++;
}

static long step(long n);
static long stop(long n) { return n; }
long (*next[])(long) = { step, stop };
static long step(long n) { return next[n == 0](n - 1); }

static int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
static void finish(long v) { printf("checksum %ld\n", v); }

int main(void)
{
    walk(DEPTH);
    finish(count_down(DEPTH, 0) + sum_to(DEPTH) + is_even(DEPTH) + step(DEPTH) + gcd(48, 18) + walked);
}
