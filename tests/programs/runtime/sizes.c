/* Many threads, deep recursion, or recursion that makes a new call path of every visit. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define PROBED __attribute__((noipa))

static volatile int sink;

PROBED void *visit(void *unused) { return unused; }
PROBED void descend(long depth) { if (depth > 1) descend(depth - 1); sink++; }
void odd(long depth);
PROBED void even(long depth) { if (depth > 0) { even(depth - 1); odd(depth - 1); } sink++; }
PROBED void odd(long depth) { if (depth > 0) { even(depth - 1); odd(depth - 1); } sink++; }

int main(int argc, char **argv)
{
    long count = atol(argv[2]);
    if (strcmp(argv[1], "deep") == 0)
        descend(count);
    if (strcmp(argv[1], "branching") == 0)
        even(count);
    for (long i = 0; strcmp(argv[1], "threads") == 0 && i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, visit, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    return 0;
}
