/* Works at the end of a chain of calls, and then in nested tasks. Build it without optimisation. */
#include <time.h>

void work(long microseconds)
{
    for (clock_t end = clock() + microseconds; clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

void fifth(void) { work(100000); }
void fourth(void) { fifth(); }
void third(void) { fourth(); }
void second(void) { third(); }
void first(void) { second(); }

void split(int depth)
{
    for (int i = 0; i < 2 * (depth > 0); i++) {
#pragma omp task
        split(depth - 1);
    }
#pragma omp taskwait
    if (depth == 0)
        work(5000);
}

int main(int argc, char **argv)
{
    if (argc == 1)
        first();
    else
#pragma omp parallel
#pragma omp single
        split(4);
    return 0;
}
