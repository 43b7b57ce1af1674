/* Nested teams, recursive tasks, named critical constructs, a lock, a longjmp and a fork. */
#include <omp.h>
#include <setjmp.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf landing;
static volatile int sink;

static void split(int depth)
{
    for (int i = 0; depth && i < 2; i++) {
#pragma omp task
        split(depth - 1);
    }
#pragma omp taskwait
}

static void fall(int depth)
{
    if (!depth)
        longjmp(landing, 1);
    fall(depth - 1);
    sink++;
}

int main(void)
{
    if (!setjmp(landing))
        fall(3);
    if (fork() == 0) {
        split(1);
        return 0;
    }
    wait(NULL);
    omp_lock_t locks[1];
    int evaluations = 0;
    omp_init_lock(locks);
    omp_set_max_active_levels(2);
    for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(2)
        {
#pragma omp single
            split(4);
#pragma omp critical(first)
            sink++;
#pragma omp parallel for num_threads(2)
            for (int i = 0; i < 2; i++) {
#pragma omp critical(second)
                sink++;
            }
            while (!omp_test_lock(locks))
                continue;
            omp_unset_lock(&locks[0]);
        }
        omp_set_lock(&locks[0 * evaluations++]);
        omp_unset_lock(&locks[0 * evaluations++]);
    }
    return evaluations != 6;
}
