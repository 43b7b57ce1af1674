/* The entry points for offloading. Each has only a version that is not its default, as in gomp_entries.c. */
#include "adapters/library/wrappers.h"
#include "adapters/offload/entries.h"

static rsinst_any_function next_of(struct rsinst_wrapped *function, const void *caller)
{
    static const char *const no_libraries[] = {NULL};
    /* A construct that ends a function may have been reached by a jump, from a library that is not global. */
    static const void *_Atomic latest_caller;
    if (!__atomic_load_n(&function->next, __ATOMIC_ACQUIRE)) {
        if (rsinst_look_for_next(function, no_libraries, caller))
            latest_caller = (const void *)function->next;
        else
            rsinst_find_next(function, (const char *const[]){*function->symbol == 'G' ? "libgomp.so.1" : NULL, NULL},
                             latest_caller);
    }
    return function->next;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters come with their own
#define WRAPPER(type, name, version, parameters)                                                                       \
    static struct rsinst_wrapped next_##name = {NULL, NULL, #name, version};                                           \
    __asm__(".symver " #name ", " #name "@" version);                                                                  \
    __attribute__((visibility("default"))) type name parameters;                                                       \
    type name parameters
// NOLINTEND(bugprone-macro-parentheses)

#define NEXT(name) ((__typeof__(&(name)))next_of(&next_##name, __builtin_return_address(0)))

LLVM_WRAPPERS
LLVM_KERNEL_WRAPPERS
GOMP_WRAPPERS
