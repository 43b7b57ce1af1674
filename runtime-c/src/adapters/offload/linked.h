/* Wrappers for the linker's --wrap. Those of one file come into a link together, once the program calls one of them. */
#ifndef RSINST_OFFLOAD_LINKED_H
#define RSINST_OFFLOAD_LINKED_H

#include "adapters/offload/entries.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters come with their own
#define WRAPPER(type, name, version, parameters)                                                                       \
    __attribute__((visibility("default"))) type __real_##name parameters;                                              \
    type __wrap_##name parameters;                                                                                     \
    type __wrap_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

#define NEXT(name) __real_##name

#endif
