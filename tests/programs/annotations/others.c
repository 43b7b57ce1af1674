/* The annotations of EPIK, POMP, TAU and rsinst. Also valid C++. */
#include <TAU.h>
#include <epik_user.h>
#include <rsinst.h>
#include <stdio.h>

static int early(int leaves)
{
#pragma pomp inst begin(Pomp_region)
    if (leaves)
#pragma pomp inst altend(Pomp_region)
        return 1;
#pragma pomp inst end(Pomp_region)
    return 0;
}

static void marked(void)
{
    EPIK_USER_REG(inner, "epik region");
    EPIK_FUNC_START();
    EPIK_USER_START(inner);
    EPIK_USER_END(inner);
    EPIK_FUNC_END();
}

int main(void)
{
    int i, sum = 0;
    TAU_PROFILE_TIMER(timer, "tau timer", "", TAU_USER);
    TAU_REGISTER_EVENT(event, "tau event");
    TAU_PROFILE_SET_NODE(0);
    TAU_METADATA("solver", "cg");
#pragma pomp inst init
    for (i = 0; i < 3; i++) {
        TAU_PHASE_CREATE_STATIC(phase, "tau phase", "", TAU_DEFAULT);
        TAU_PHASE_START(phase);
        TAU_PROFILE_START(timer);
        TAU_START("tau name");
        TAU_EVENT(event, 2.0);
        TAU_STOP("tau name");
        TAU_PROFILE_STOP(timer);
        TAU_PHASE_STOP(phase);
        sum += early(i == 1);
        marked();
        RSINST_BEGIN("own");
        RSINST_PARAMETER("odd", i % 2);
        RSINST_METRIC("time", 5);
        RSINST_END("own");
    }
    EPIK_PAUSE_START();
    marked();
    EPIK_PAUSE_END();
    TAU_DISABLE_INSTRUMENTATION();
    marked();
    TAU_ENABLE_INSTRUMENTATION();
#pragma pomp inst off
    marked();
#pragma omp parallel
    marked();
#pragma pomp inst on
#pragma pomp noinstrument
#pragma omp parallel
    {
    }
#pragma pomp instrument
#pragma omp parallel
    {
    }
    printf("%d\n", sum);
    return 0;
}
