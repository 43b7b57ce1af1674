/* Shows the stepper regions, a metric, OpenMP, a profile and a trace that grow, and an exit. */
#include <rsinst.h>
#include <signal.h>

static volatile int sink;

static void leaf(void) { sink++; }

static void variety(void)
{
    RSINST_BEGIN("phase");
    RSINST_PARAMETER("level", 3);
    RSINST_METRIC("cells", 5);
    RSINST_END("phase");
#pragma omp parallel num_threads(1)
    {
#pragma omp task
        leaf();
#pragma omp critical
        leaf();
#pragma omp barrier
    }
    leaf();
    leaf();
}

static void branch(int number)
{
    RSINST_PARAMETER("number", number);
    leaf();
}

int main(void)
{
    raise(SIGSTOP);
    variety();
    raise(SIGSTOP);
    for (int i = 0; i < 300; i++)
        branch(i);
    raise(SIGSTOP);
    return 0;
}
