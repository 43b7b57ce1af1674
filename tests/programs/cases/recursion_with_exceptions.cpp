// about: A function whose recursion may be a jump has no cleanup of its own, yet exceptions that leave it must not leave it open.
// build: g++ -O2
// visits: descend = 3000007
// visits: check = 3000007
// path: main > recover = 2
// path: main > descend = 3
#include <cstdio>

static long failures;
__attribute__((noinline)) static void check(long n, long bad) { if (n == bad) throw n; }
static void recover(long n) { failures += n; }

static long descend(long n, long bad, long sum)
{
    check(n, bad);
    if (n == 0)
        return sum;
    return descend(n - 1, bad, sum + n);
}

int main()
{
    for (long bad = 9; bad >= 5; bad -= 4) {
        try {
            descend(9, bad, 0);
        } catch (long n) {
            recover(n);
        }
    }
    std::printf("%ld %ld\n", descend(3000000, -1, 0), failures);
}
