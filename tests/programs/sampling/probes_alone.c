/* Spends nearly all its time in probes and annotations. */
#include <rsinst.h>

static volatile int sink;

__attribute__((noinline)) void leaf(void)
{
    sink++;
}

static inline void helper(void)
{
    leaf();
    sink++;
}

int main(void)
{
    for (int i = 0; i < 1000000; i++) {
        helper();
        RSINST_BEGIN("step");
        RSINST_PARAMETER("level", 1);
        RSINST_METRIC("cells", 3);
        RSINST_END("step");
    }
}
