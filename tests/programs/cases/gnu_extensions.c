// about: Computed goto, local labels, nested functions, indirect functions and functions for other processors all restrict where a probe can stand.
// build: gcc -O2 -Wall -Werror
// visits: main = 1
// visits: interpret = 1
// visits: first_negative = 1
// visits: check = 3
// visits: classify = 2
// visits: rotate = 1
// visits: add_all = 1
// visits: emitted = 2
// visits: quiet = 0
// visits: resolve = 0
// visits: plain_version = 1
// visits: tuned = 1
// visits: early = 1
// visits: release = 1
// visits: with_digraphs = 1
// visits: größe = 1
// path: main > first_negative > check = 3
// path: main > classify = 2
// path: main > scoped > release = 1
#include <complex.h>
#include <stdarg.h>
#include <stdio.h>

static int started;
__attribute__((constructor)) static void early(void) { started = 1; }

static int interpret(const char *code)
{
    static void *const steps[] = { &&stop, &&add, &&twice };
    int value = 0;
    goto *steps[(int)*code++];
add:
    value += 3;
    goto *steps[(int)*code++];
twice:
    value *= 2;
    goto *steps[(int)*code++];
stop:
    return value;
}

static int first_negative(const int *values)
{
    __label__ found;
    int at = 0;
    void check(int v) { if (v < 0) goto found; }
    for (;; at++)
        check(values[at]);
found:
    return at;
}

static __typeof__(1 + 1) classify(_Atomic(int) *v)
{
    switch (*v) {
    case 0 ... 9: return 1;
    default: return ({ if (*v < 0) return -1; 2; });
    }
}

static double _Complex rotate(double _Complex z) { return z * I; }

static long add_all(int count, ...)
{
    va_list list;
    long sum = 0;
    va_start(list, count);
    while (count--)
        sum += *va_arg(list, const int *);
    va_end(list);
    return sum;
}

inline int never_emitted(int v) { return v + 1; }
inline int emitted(int v) { return v + 2; }
extern int emitted(int);

static int quiet(void) __attribute__((no_instrument_function));
static int quiet(void) { return 5; }

static int plain_version(void) { return 6; }
static int (*resolve(void))(void) { return plain_version; }
int chosen(void) __attribute__((ifunc("resolve")));

#ifdef __x86_64__
__attribute__((target("arch=core2")))
#endif
static int tuned(int v) { return v * 7; }

static void release(int *v) { started += *v; }
static int scoped(void) { int held __attribute__((cleanup(release))) = 2; return held; }
static int with_digraphs(int a<::>) <% return a<:1:>; %>
static int größe(void) { return sizeof "}\"{" + '}'; }

int main(void)
{
    int values[] = { 4, 5, -6 };
    _Atomic int small = 3, large = 30;
    printf("%d %d\n", interpret("\1\2\1"), first_negative(values));
    printf("%d %d %g\n", classify(&small), classify(&large), creal(rotate(I)));
    printf("%ld %d\n", add_all(2, values, values + 1), emitted(emitted(never_emitted(1))));
    printf("%d %d %d %d %d %d\n", quiet(), chosen(), tuned(2), scoped(), with_digraphs(values), größe());
    printf("%d\n", started);
}
