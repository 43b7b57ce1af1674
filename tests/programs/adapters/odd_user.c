/* Calls each function of odd.h, and prints the results. */
#include <errno.h>
#include <stdio.h>
#include "odd.h"

#ifdef OLD_VERSION
__asm__(".symver odd_versioned, odd_versioned@V1");
#endif

static int recurse(int x) { return x ? odd_apply(recurse, x - 1) : 0; }

static int listed(int count, ...)
{
    va_list values;
    va_start(values, count);
    int sum = odd_list(count, values);
    va_end(values);
    return sum;
}

int main(void)
{
    errno = 33;
    int before = odd_fail(44), after = errno;
    printf("errno %d %d\n", before, after);

    static jmp_buf place;
    for (volatile int round = 0; round < 5; round++)
        if (!setjmp(place))
            odd_jump(place);

    double rows[2][3] = {{1, 2, 3}, {4, 5, 6}};
    struct pair swapped = odd_swap((struct pair){1, {2, 3, 4}});
    _Complex double square = odd_square(__builtin_complex(1.0, 2.0));
    odd_old();
    printf("%d %d %d\n", recurse(3), odd_by_typedef(4), odd_choose("n")(5));
    printf("%g %g %g %ld\n", odd_sum(3, rows[0]), odd_corner(rows), swapped.x, swapped.y[1]);
    printf("%Lg %g %g\n", odd_many(1, 2, 3, 4, 5, 6, 7, 8, 9, rows), __real__ square, __imag__ square);
    printf("%d %d %d %d\n", odd_renamed(1), odd_shadowed(2), odd_shadowed(-2), listed(2, 3, 4));
    printf("version %d, %d\n", odd_versioned(), odd_variadic(1, 2) + odd_inline(1));
    odd_quit(0);
}
