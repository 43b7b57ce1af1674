/* The wrappers of the entry points for offloading, for the linker and for the loader alike. A file defines two macros:
 *
 * WRAPPER(type, name, version, parameters)   begins the function that the program calls in place of `name`
 * NEXT(name)                                 is the function that it would have called
 *
 * Every parameter is an integer or a pointer. Those that no wrapper reads are passed on as words. */
#ifndef RSINST_OFFLOAD_ENTRIES_H
#define RSINST_OFFLOAD_ENTRIES_H

#include "adapters/offload/call.h"

typedef void *word;

/* The start of what LLVM 15 and later pass for a kernel. It is the same in each version. */
struct kernel_arguments {
    uint32_t version;
    uint32_t count;
    void *const *bases;
    void *const *addresses;
    const int64_t *sizes;
    const int64_t *types;
};

#define CALL(what, its_kernel, ...)                                                                                    \
    struct target_call call = {.construct = (what),                                                                    \
                               .device = device,                                                                       \
                               .place = place,                                                                         \
                               .kernel = (its_kernel),                                                                 \
                               .maps = {__VA_ARGS__},                                                                  \
                               .caller = __builtin_return_address(0)};                                                 \
    begin_target(&call)

#define MAP_PARAMETERS                                                                                                 \
    int32_t count, word bases, void *const *addresses, const int64_t *sizes, const int64_t *types, word names,         \
        word mappers
#define MAP_ARGUMENTS count, bases, addresses, sizes, types, names, mappers

#define NO_MORE(prefix)
#define TEAMS(prefix) , prefix teams, prefix threads
#define WAITS(prefix) , prefix wait_count, prefix waits, prefix other_count, prefix others
#define TEAMS_AND_WAITS(prefix) TEAMS(prefix) WAITS(prefix)

#define DATA_WRAPPER(name, construct, MORE)                                                                            \
    WRAPPER(void, name, "VERS1.0", (const struct source_place *place, int64_t device, MAP_PARAMETERS MORE(word)))      \
    {                                                                                                                  \
        CALL(construct, NULL, count, addresses, sizes, types);                                                         \
        NEXT(name)(place, device, MAP_ARGUMENTS MORE());                                                               \
        end_target(&call, true);                                                                                       \
    }

#define EARLY_KERNEL_WRAPPER(name, MORE)                                                                               \
    WRAPPER(int, name, "VERS1.0",                                                                                      \
            (const struct source_place *place, int64_t device, word kernel, MAP_PARAMETERS MORE(word)))                \
    {                                                                                                                  \
        CALL(TARGET, kernel, count, addresses, sizes, types);                                                          \
        int failure = NEXT(name)(place, device, kernel, MAP_ARGUMENTS MORE());                                         \
        end_target(&call, !failure);                                                                                   \
        return failure;                                                                                                \
    }

#define KERNEL_WRAPPER(name, MORE)                                                                                     \
    WRAPPER(int, name, "VERS1.0",                                                                                      \
            (const struct source_place *place, int64_t device, word teams, word threads, word kernel,                  \
             struct kernel_arguments *given MORE(word)))                                                               \
    {                                                                                                                  \
        CALL(TARGET, kernel, (int32_t)given->count, given->addresses, given->sizes, given->types);                     \
        int failure = NEXT(name)(place, device, teams, threads, kernel, given MORE());                                 \
        end_target(&call, !failure);                                                                                   \
        return failure;                                                                                                \
    }

#define NOTING_WRAPPER(name, type, note)                                                                               \
    WRAPPER(void, name, "VERS1.0", (type value))                                                                       \
    {                                                                                                                  \
        note(value);                                                                                                   \
        NEXT(name)(value);                                                                                             \
    }

#define REGISTERING_WRAPPER                                                                                            \
    WRAPPER(void, __tgt_register_lib, "VERS1.0", (const struct binary *binary))                                        \
    {                                                                                                                  \
        struct rsinst_node *node = rsinst_target_register(binary);                                                     \
        NEXT(__tgt_register_lib)(binary);                                                                              \
        if (node)                                                                                                      \
            link_with_rsinst_exit(node);                                                                               \
    }

/* Those that LLVM has had since version 12. A `target data` construct calls the first two. */
#define LLVM_WRAPPERS                                                                                                  \
    DATA_WRAPPER(__tgt_target_data_begin_mapper, TARGET_ENTER_DATA, NO_MORE)                                           \
    DATA_WRAPPER(__tgt_target_data_end_mapper, TARGET_EXIT_DATA, NO_MORE)                                              \
    DATA_WRAPPER(__tgt_target_data_update_mapper, TARGET_UPDATE, NO_MORE)                                              \
    DATA_WRAPPER(__tgt_target_data_begin_nowait_mapper, TARGET_ENTER_DATA, WAITS)                                      \
    DATA_WRAPPER(__tgt_target_data_end_nowait_mapper, TARGET_EXIT_DATA, WAITS)                                         \
    DATA_WRAPPER(__tgt_target_data_update_nowait_mapper, TARGET_UPDATE, WAITS)                                         \
    EARLY_KERNEL_WRAPPER(__tgt_target_mapper, NO_MORE)                                                                 \
    EARLY_KERNEL_WRAPPER(__tgt_target_nowait_mapper, WAITS)                                                            \
    EARLY_KERNEL_WRAPPER(__tgt_target_teams_mapper, TEAMS)                                                             \
    EARLY_KERNEL_WRAPPER(__tgt_target_teams_nowait_mapper, TEAMS_AND_WAITS)                                            \
    REGISTERING_WRAPPER                                                                                                \
    NOTING_WRAPPER(__tgt_unregister_lib, const struct binary *, rsinst_target_unregister)                              \
    NOTING_WRAPPER(__tgt_register_requires, int64_t, rsinst_target_require)

/* Those since version 15. */
#define LLVM_KERNEL_WRAPPERS                                                                                           \
    KERNEL_WRAPPER(__tgt_target_kernel, NO_MORE)                                                                       \
    KERNEL_WRAPPER(__tgt_target_kernel_nowait, WAITS)

/* GCC's library reports nothing, and runs a region on the host if there is no device. So its constructs are only timed,
 * unless a probe does that. */
#define GOMP_SITE(role, name) RSINST_RECORD("offload", role, "omp%20" name, "")

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments come with their own
#define GOMP_WRAPPER(name, version, site, parameters, arguments)                                                       \
    WRAPPER(void, name, version, parameters)                                                                           \
    {                                                                                                                  \
        bool is_due = rsinst_offloading() && !IS_IN("omp", "target") && !IS_IN("offload", "target") &&                 \
                      !IS_IN("offload", "wrapper");                                                                    \
        struct rsinst_node *node = is_due ? ENTER_DIRECTIVE(site) : NULL;                                              \
        NEXT(name) arguments;                                                                                          \
        EXIT_DIRECTIVE(node);                                                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define GOMP_WRAPPERS                                                                                                  \
    enum { GOMP_EXITS = 2 };                                                                                           \
    static rsinst_site target_site = GOMP_SITE("target", "target"),                                                    \
                       enter_site = GOMP_SITE("wrapper", "target%20enter%20data"),                                     \
                       exit_site = GOMP_SITE("wrapper", "target%20exit%20data"),                                       \
                       update_site = GOMP_SITE("wrapper", "target%20update");                                          \
    GOMP_WRAPPER(GOMP_target_ext, "GOMP_4.5", &target_site,                                                            \
                 (word a, word b, word c, word d, word e, word f, word g, word h, word i),                             \
                 (a, b, c, d, e, f, g, h, i))                                                                          \
    GOMP_WRAPPER(GOMP_target_data_ext, "GOMP_4.5", &enter_site, (word a, word b, word c, word d, word e),              \
                 (a, b, c, d, e))                                                                                      \
    GOMP_WRAPPER(GOMP_target_end_data, "GOMP_4.0", &exit_site, (void), ())                                             \
    GOMP_WRAPPER(GOMP_target_update_ext, "GOMP_4.5", &update_site,                                                     \
                 (word a, word b, word c, word d, word e, word f, word g), (a, b, c, d, e, f, g))                      \
    GOMP_WRAPPER(GOMP_target_enter_exit_data, "GOMP_4.5", flags &GOMP_EXITS ? &exit_site : &enter_site,                \
                 (word a, word b, word c, word d, word e, unsigned flags, word g), (a, b, c, d, e, flags, g))

#endif
