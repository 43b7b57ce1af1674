/* The library that Kokkos loads as its tool. RSINST_KOKKOS_TOOL names the user's own, which gets every event too. */
#include <dlfcn.h>
#include <string.h>

#include "adapters/kokkos/events.h"
#include "rsinst_process.h"
#include "rsinst_system.h"
#include "rsinst_text.h"

#define EXPORTED __attribute__((visibility("default")))

/* Passed by value, and so never looked into here. */
struct tool_actions {
    void *functions[32];
};

static void *users_tool;

/* As Kokkos does, this loads only the first of a list. */
static void load_users_tool(void)
{
    char path[PATH_MAX];
    struct text first = TEXT_IN(path);
    const char *list = rsinst_setting(SETTING_KOKKOS_TOOL);
    if (!list)
        return;
    rsinst_append_bytes(&first, list, strcspn(list, ";"));
    users_tool = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!users_tool)
        WARN("cannot load the Kokkos tool ", path, ": ", dlerror());
}

#define FIND(pointer, event) (*(void **)&(pointer) = users_tool ? dlsym(users_tool, "kokkosp_" #event) : NULL)

/* The events that become regions: X(the interface's name, ours, parameters, arguments). */
#define KERNEL(X, pattern)                                                                                             \
    X(begin_parallel_##pattern, begin_##pattern, (const char *name, uint32_t device, uint64_t *id),                    \
      (name, device, id))                                                                                              \
    X(end_parallel_##pattern, end_##pattern, (uint64_t id), (id))
#define MEASURED(X)                                                                                                    \
    KERNEL(X, for)                                                                                                     \
    KERNEL(X, reduce)                                                                                                  \
    KERNEL(X, scan)                                                                                                    \
    X(push_profile_region, push_region, (const char *name), (name))                                                    \
    X(pop_profile_region, pop_region, (void), ())                                                                      \
    X(begin_deep_copy, begin_copy,                                                                                     \
      (struct kokkos_space a, const char *b, const void *c, struct kokkos_space d, const char *e, const void *f,       \
       uint64_t g),                                                                                                    \
      (a, b, c, d, e, f, g))                                                                                           \
    X(end_deep_copy, end_copy, (void), ())

/* Those that are only passed on: X(name, parameters, arguments). */
#define PASSED_ON(X)                                                                                                   \
    X(finalize_library, (void), ())                                                                                    \
    X(parse_args, (int a, char **b), (a, b))                                                                           \
    X(print_help, (char *a), (a))                                                                                      \
    X(allocate_data, (struct kokkos_space a, const char *b, const void *c, uint64_t d), (a, b, c, d))                  \
    X(deallocate_data, (struct kokkos_space a, const char *b, const void *c, uint64_t d), (a, b, c, d))                \
    X(create_profile_section, (const char *a, uint32_t *b), (a, b))                                                    \
    X(start_profile_section, (uint32_t a), (a))                                                                        \
    X(stop_profile_section, (uint32_t a), (a))                                                                         \
    X(destroy_profile_section, (uint32_t a), (a))                                                                      \
    X(profile_event, (const char *a), (a))                                                                             \
    X(begin_fence, (const char *a, uint32_t b, uint64_t *c), (a, b, c))                                                \
    X(end_fence, (uint64_t a), (a))                                                                                    \
    X(dual_view_sync, (const char *a, const void *b, bool c), (a, b, c))                                               \
    X(dual_view_modify, (const char *a, const void *b, bool c), (a, b, c))                                             \
    X(declare_metadata, (const char *a, const char *b), (a, b))                                                        \
    X(request_tool_settings, (uint32_t a, void *b), (a, b))                                                            \
    X(provide_tool_programming_interface, (uint32_t a, struct tool_actions b), (a, b))

// NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own
#define DEFINE_MEASURED(event, ours, parameters, arguments)                                                            \
    EXPORTED void kokkosp_##event parameters                                                                           \
    {                                                                                                                  \
        rsinst_kokkos_##ours arguments;                                                                                \
    }

#define DEFINE_PASSED_ON(event, parameters, arguments)                                                                 \
    static void(*next_##event) parameters;                                                                             \
    EXPORTED void kokkosp_##event parameters                                                                           \
    {                                                                                                                  \
        if (next_##event)                                                                                              \
            next_##event arguments;                                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

MEASURED(DEFINE_MEASURED)
PASSED_ON(DEFINE_PASSED_ON)

#define FIND_MEASURED(event, ours, ...) FIND(rsinst_kokkos_next.ours, event);
#define FIND_PASSED_ON(event, ...) FIND(next_##event, event);

EXPORTED void kokkosp_init_library(int position, uint64_t version, uint32_t device_count, void *devices)
{
    rsinst_kokkos_claim();
    load_users_tool();
    MEASURED(FIND_MEASURED)
    PASSED_ON(FIND_PASSED_ON)
    void (*initialise)(int, uint64_t, uint32_t, void *);
    if (FIND(initialise, init_library))
        initialise(position, version, device_count, devices);
}
