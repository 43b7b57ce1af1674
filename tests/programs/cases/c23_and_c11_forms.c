// about: Newer and rarer C syntax around function bodies, with digraphs and spliced lines.
// build: gcc -O2 -std=gnu2x -trigraphs -Wno-trigraphs
// visits: digraph = 1
// visits: trigraph = 1
// visits: spliced = 1
// visits: unnamed = 1
// visits: rows = 1
// visits: sized = 1
// visits: label_last = 1
// visits: duff = 1
// visits: renamed = 2
// visits: clones = 1
// visits: anonymous = 1
// visits: colour = 1
// visits: twice_int = 1
// visits: twice_double = 1
// visits: before_main = 1
// visits: after_main = 1
// visits: at_exit = 1
// visits: compare = 1
// visits: größe = 1
// visits: with$dollar = 1
// visits: sum = 1
// visits: forced = 1
// visits: typed = 1
// visits: keeps_errno = 1
// visits: pure_one = 1
// visits: class = 1
// visits: bool_like = 1
// visits: worker = 1
// path: main > leave = 1
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>
static int digraph(int a<:2:>) <% return a<:1:>; %>
static int trigraph(void) ??< return '}' + 1'000; ??>
static int spl\
iced(void) { return sizeof "{\
"; }
[[nodiscard]] static int unnamed [[gnu::cold]] (int, int b [[maybe_unused]]) { return 3; }
static int (*rows(int n))[3] { static int a[2][3] = {{1}, {2}}; return a + n; }
static int sized(int n, int a[static restrict n], int b[n][n]) { return a[0] + sizeof b[0]; }
static void label_last(int *x) { if (*x) goto end; ++*x; end: }
static int duff(int n) { int k = 0; switch (n % 2) { case 0: do { k++; [[fallthrough]]; case 1: k++; } while ((n -= 2) > 0); } return k; }
int renamed(int) __asm__("other_name");
int renamed(int x) { return x + 1; }
int aliased(int) __attribute__((alias("other_name")));
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
int clones(int x) { return x * 2; }
static struct { int a, b; } anonymous(void) { return (__typeof__(anonymous())){1, 2}; }
static enum { RED, GREEN } colour(void) { return GREEN; }
#define TWICE(T) static T twice_##T(T x) { return 2 * x; }
TWICE(int) TWICE(double)
#define twice(x) _Generic(x, int: twice_int, double: twice_double)(x)
__attribute__((constructor(101))) static void before_main(void) { puts(__func__); }
__attribute__((destructor(101))) static void after_main(void) { puts(__func__); }
static void at_exit(void) { puts(__func__); }
static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int größe(void) { return __LINE__ + __COUNTER__; }
static int with$dollar(void) { return 4; }
static int sum(int n, ...) { va_list v; va_start(v, n); int s = 0; while (n--) s += va_arg(v, int); va_end(v); return s; }
static inline __attribute__((always_inline)) int forced(int x) { return x + 5; }
typedef int number;
static number (typed)(number number) { _Static_assert(sizeof number == sizeof(int), "}"); return number; }
static void keeps_errno(void) { errno = ERANGE; }
__attribute__((pure, noinline)) static int pure_one(const int *p) { return *p; }
static int class(int new, int this) { int template = new + this; return template; }
static _Bool bool_like(_Atomic(int) *p, _Complex double z) { return *p > __real__ z; }
static int worker(void *p) { (void)p; thrd_exit(7); }
_Noreturn static void leave(void) { exit(0); }
int main(void)
{
    int a[2] = {2, 1}, b[2][2] = {{0}}, z = 0, status;
    _Atomic int atom = 3;
    thrd_t thread;
    atexit(at_exit);
    qsort(a, 2, sizeof *a, compare);
    label_last(&z);
    printf("%d %d %d %d %d %d %d %d\n", digraph(a), trigraph(), spliced(), unnamed(1, 2), (*rows(1))[0], sized(2, a, b), z, duff(5));
    printf("%d %d %d %d %d %g\n", renamed(1) + aliased(2), clones(2), anonymous().b, colour(), twice(1), twice(1.5));
    printf("%d %d %d %d %d %d\n", größe(), with$dollar(), sum(2, 3, 4), forced(1), typed(2), pure_one(a));
    keeps_errno();
    int is_kept = errno == ERANGE;
    thrd_create(&thread, worker, NULL);
    thrd_join(thread, &status);
    printf("%d %d %d %d\n", is_kept, class(1, 2), bool_like(&atom, 1), status);
    leave();
}
