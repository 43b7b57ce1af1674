/* about: K&R definitions, implicit int and functions that return function pointers, under the strictest C89. */
/* build: gcc -O2 -std=c89 -pedantic-errors */
/* visits: main = 1 */
/* visits: skip = 2 */
/* visits: untyped = 1 */
/* visits: bare = 1 */
/* visits: twice = 1 */
/* visits: chooser = 1 */
/* visits: apply = 1 */
/* visits: shielded = 1 */
/* visits: row = 1 */
/* visits: pair_of = 1 */
/* visits: class = 1 */
#include <stdio.h>

struct pair { int a, b; };
static int table[2][3] = { { 1, 2, 3 }, { 4, 5, 6 } };

char *skip(text, count) char *text; register int count; { return text + count; }

untyped(a, b)
int a;
double b;
{
    return a + (int)b;
}

static bare() { return 4; }
static int twice(v) int v; { return 2 * v; }
static int (*chooser(int which))(int) { return which ? twice : 0; }
static int apply(f, v) int (*f)(); int v; { int r = f(v); return r; }
static int (shielded)(int v) { return v + 1; }
static int (*row(int i))[3] { return &table[i]; }
static struct pair pair_of(int a) { struct pair p; p.a = a; p.b = -a; return p; }
static int class(int new, int template) { return new * template; }

main()
{
    printf("%s %d %d\n", skip(skip("abcdef", 1), 2), untyped(1, 2.0), bare());
    printf("%d %d %d %d %d\n", apply(chooser(1), 4), shielded(1), (*row(1))[2], pair_of(3).b, class(2, 3));
    return 0;
}
