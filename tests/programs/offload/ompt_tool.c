/* A tool of the user's own, which says whether it has seen a parallel region. */
#include <omp-tools.h>
#include <stdio.h>

static int has_seen_any;

static void on_parallel_begin(void)
{
    has_seen_any = 1;
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    ((ompt_set_callback_t)lookup("ompt_set_callback"))(ompt_callback_parallel_begin, on_parallel_begin);
    return 1;
}

static void finalize(ompt_data_t *data)
{
    printf("tool %d\n", has_seen_any);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *library)
{
    static ompt_start_tool_result_t tool = {initialize, finalize};
    return &tool;
}
