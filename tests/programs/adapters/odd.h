/* A header with the declarations that are hard to wrap. */
#ifndef ODD_H
#define ODD_H
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void NOTHING;
typedef int unary(int);
struct pair { double x; long y[3]; };

int odd_apply(int (*)(int), int);
unary odd_by_typedef;
int (*odd_choose(const char *const name))(int);
double odd_sum(size_t, const double[]), odd_corner(double rows[2][3]);
struct pair odd_swap(struct pair value) __attribute__((const, warn_unused_result));
long double odd_many(char a, short b, int c, long d, float e, double f, long double g, unsigned, long long i, void *j);
_Complex double odd_square(_Complex double);
__attribute__((deprecated)) NOTHING odd_old(void);
int odd_renamed(int) __asm__("odd_renamed_v2");
int (odd_shadowed)(int);
#define odd_shadowed(x) ((x) < 0 ? 0 : (odd_shadowed)(x))
int odd_versioned(void);
int odd_fail(int code);
void odd_jump(jmp_buf place) __attribute__((noreturn));
__attribute__((__noreturn__)) void odd_quit(int status);
int odd_list(int count, va_list values);

int odd_variadic(int count, ...);
int odd_missing(void);
static inline int odd_inline(int x) { return x + 1; }
#ifndef __cplusplus
int odd_unprototyped();
#endif

/* These must not reach the wrappers. */
#define code (1 +
#define next )

#ifdef __cplusplus
}
#endif
#endif
