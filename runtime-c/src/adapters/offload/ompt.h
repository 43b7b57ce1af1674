/* How a tool joins OMPT, the interface through which LLVM's and Intel's libraries report. Its numbers and types are
 * those of the OpenMP specification, declared here because omp-tools.h comes only with those compilers. */
#ifndef RSINST_OFFLOAD_OMPT_H
#define RSINST_OFFLOAD_OMPT_H

#include "rsinst_adapter.h"

/* The word that the library keeps for each region and task. */
typedef uint64_t tool_data;

typedef void any_function(void);
typedef any_function *lookup_function(const char *name);
typedef int set_callback_function(int event, any_function *callback);

struct tool {
    int (*initialize)(lookup_function *lookup, int device, tool_data *data);
    void (*finalize)(tool_data *data);
    tool_data data;
};

/* Whether the library will load a tool if nothing offers one: one that the user has named, or the one without which
 * ThreadSanitizer takes OpenMP's synchronisation for races. */
static inline bool rsinst_library_seeks_tool(void)
{
    extern void __tsan_init(void) __attribute__((weak, visibility("default"))); // NOLINT(bugprone-reserved-identifier)
    return __tsan_init || rsinst_variable("OMP_TOOL_LIBRARIES");
}

#endif
