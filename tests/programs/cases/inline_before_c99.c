/* about: Before C99 it is `extern inline` that has no external definition, so a probe that stops its inlining breaks the link. */
/* build: gcc -O2 -std=gnu89 */
/* visits: emitted = 1 */
/* visits: never_emitted = 0 */
#include <stdio.h>

inline int emitted(int v) { return v + 1; }
extern inline int never_emitted(int v) { return v + 2; }

int main(int argc, char **argv)
{
    printf("%d\n", emitted(never_emitted(argc)));
    return 0;
}
