/* LLVM's entry points in a program or library that rsinst has linked, which also becomes its tool for OMPT. */
#include "adapters/library/stay.h"
#include "adapters/library/wrappers.h"
#include "adapters/offload/linked.h"
#include "adapters/offload/ompt.h"
#include "rsinst_process.h"

LLVM_WRAPPERS

static int initialize(lookup_function *lookup, int device, tool_data *data)
{
    (void)device, (void)data;
    set_callback_function *set_callback = (set_callback_function *)lookup("ompt_set_callback");
    if (set_callback)
        rsinst_target_join_ompt(set_callback);
    return set_callback != NULL;
}

static void finalize(tool_data *data)
{
    (void)data;
}

/* OMPT cannot be made to forget a tool, so a plug-in that is one must stay. */
static struct tool *own_tool(void)
{
    static struct tool own = {initialize, finalize, 0};
#ifdef RSINST_SHARED
    rsinst_stay_loaded();
#endif
    return &own;
}

/* Weak, since the program's own tool goes first. So does any other, and the module that `rsinst run` preloads. */
__attribute__((weak, visibility("default"))) struct tool *ompt_start_tool(unsigned version, const char *library)
{
    bool has_module = rsinst_is_preloaded("/librsinst-omp.so");
    struct rsinst_wrapped next = {.symbol = "ompt_start_tool", .version = has_module ? "VERSION" : NULL};
    static const char *const no_libraries[] = {NULL};
    bool has_next = rsinst_look_for_next(&next, no_libraries, NULL);
    struct tool *other = has_next ? ((__typeof__(ompt_start_tool) *)next.next)(version, library) : NULL;
    return other || has_module || !rsinst_offloading() || rsinst_library_seeks_tool() ? other : own_tool();
}
