/* Caliper's macros and functions. Also valid C++, with its classes. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>

static void setup(void)
{
    cali_id_t solver = cali_create_attribute("solver", CALI_TYPE_STRING, CALI_ATTR_NESTED);
    CALI_MARK_FUNCTION_BEGIN;
    cali_set_global_int_byname("cells", 64);
    cali_begin_string(solver, "cg");
    cali_begin_int_byname("level", 2);
    cali_set_string_byname("solver", "gmres");
    cali_end_byname("level");
    cali_end(solver);
    CALI_MARK_FUNCTION_END;
}

#ifdef __cplusplus
static int search(int wanted)
{
    CALI_CXX_MARK_FUNCTION;
    CALI_CXX_MARK_LOOP_BEGIN(candidates, "candidates");
    for (int i = 0; i < 4; i++) {
        CALI_CXX_MARK_LOOP_ITERATION(candidates, i);
        CALI_CXX_MARK_SCOPE("test");
        if (i == wanted)
            return i;
    }
    CALI_CXX_MARK_LOOP_END(candidates);
    cali::Annotation::Guard guard(cali::Annotation("outcome").begin("not found"));
    return -1;
}
#endif

int main(void)
{
    int i, sum = 0;
    CALI_MARK_PHASE_BEGIN("start");
    setup();
    CALI_MARK_PHASE_END("start");
    CALI_MARK_LOOP_BEGIN(steps, "steps");
    for (i = 0; i < 5; i++) {
        CALI_MARK_ITERATION_BEGIN(steps, i);
        CALI_MARK_BEGIN("step");
        CALI_WRAP_STATEMENT("add", sum += i);
        cali_begin_region("by function");
        cali_end_region("by function");
        CALI_MARK_END("step");
        CALI_MARK_ITERATION_END(steps);
    }
    CALI_MARK_LOOP_END(steps);
#ifdef __cplusplus
    cali::ConfigManager manager("runtime-report");
    manager.start();
    sum += search(1) + search(9) + manager.error();
    manager.flush();
#endif
    return sum != 10;
}
