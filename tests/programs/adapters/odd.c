#include <errno.h>
#include <stdlib.h>
#include "odd.h"

int odd_apply(int (*f)(int), int x) { return f(x) + 1; }
int odd_by_typedef(int x) { return 2 * x; }
static int negate(int x) { return -x; }
int (*odd_choose(const char *const name))(int) { return *name ? negate : 0; }
double odd_sum(size_t n, const double v[]) { double s = 0; while (n--) s += v[n]; return s; }
double odd_corner(double rows[2][3]) { return rows[1][2]; }
struct pair odd_swap(struct pair v) { return (struct pair){v.y[0], {v.x, v.y[2], v.y[1]}}; }
long double odd_many(char a, short b, int c, long d, float e, double f, long double g, unsigned h, long long i, void *j)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + (j != 0);
}
_Complex double odd_square(_Complex double z) { return z * z; }
void odd_old(void) {}
int odd_renamed(int x) { return x + 100; }
int (odd_shadowed)(int x) { return x + 1000; }
int odd_fail(int number) { int before = errno; errno = number; return before; }
void odd_jump(jmp_buf place) { longjmp(place, 1); }
void odd_quit(int status) { exit(status); }
int odd_list(int n, va_list v) { int s = 0; while (n--) s += va_arg(v, int); return s; }
int odd_variadic(int n, ...) { return n; }
int odd_unprototyped() { return 0; }

#ifdef VERSIONS
int odd_first(void) { return 1; }
int odd_second(void) { return 2; }
__asm__(".symver odd_first, odd_versioned@V1\n.symver odd_second, odd_versioned@@V2");
#else
int odd_versioned(void) { return 2; }
#endif
