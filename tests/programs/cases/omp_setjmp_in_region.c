// about: A jump that lands inside a loop of a parallel region must close the frames that it left, and no more.
// build: gcc -O2 -fopenmp
// visits: fail = 4
// path: main > omp parallel > omp for > attempt > fail = 4
// path: main > omp parallel > omp for > recover = 4
// path: main > finish = 1
#include <setjmp.h>
#include <stdio.h>

static void fail(sigjmp_buf landing) { siglongjmp(landing, 1); }
static void attempt(sigjmp_buf landing) { fail(landing); }
static int recover(int i) { return i + 1; }
static void finish(const int *done) { printf("%d %d\n", done[0], done[3]); }

int main(void)
{
    int done[4];
#pragma omp parallel for default(none) shared(done)
    for (int i = 0; i < 4; i++) {
        sigjmp_buf landing;
        if (!sigsetjmp(landing, 0))
            attempt(landing);
        done[i] = recover(i);
    }
    finish(done);
}
