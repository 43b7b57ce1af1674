/* What the module knows of OpenCL, so that building rsinst needs none of its headers.
 *
 * Every parameter and result of the interface is an integer or a pointer, and each takes a register or a slot of the
 * stack as wide as a pointer. So a wrapper passes them on as pointers, whatever they are. */
#ifndef RSINST_OPENCL_INTERFACE_H
#define RSINST_OPENCL_INTERFACE_H

#include "adapters/library/wrappers.h"
#include "rsinst_stack.h"

#pragma GCC visibility push(hidden)

typedef void *word;

enum {
    CL_SUCCESS = 0,
    CL_COMPLETE = 0,
    CL_PROFILING_INFO_NOT_AVAILABLE = -7,
    CL_INVALID_VALUE = -30,
    CL_QUEUE_PROFILING_ENABLE = 1 << 1,
    CL_QUEUE_ON_DEVICE = 1 << 2,
    CL_QUEUE_PROPERTIES = 0x1093,
    CL_QUEUE_PROPERTIES_ARRAY = 0x1098,
    CL_IMAGE_ELEMENT_SIZE = 0x1111,
    CL_KERNEL_FUNCTION_NAME = 0x1190,
    CL_EVENT_COMMAND_QUEUE = 0x11D0,
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
    CL_PROFILING_COMMAND_QUEUED = 0x1280,
    CL_PROFILING_COMMAND_START = 0x1282,
    CL_PROFILING_COMMAND_END = 0x1283,
};

/* The type of each clGet…Info. */
typedef int32_t query(word object, uint32_t name, size_t room, void *value, size_t *size);

/* The definition that follows ours. `caller` is null for the module's own calls. */
rsinst_any_function rsinst_opencl_next(struct rsinst_wrapped *function, const void *caller);

#define EXPORTED __attribute__((visibility("default")))
#define FUNCTION(name)                                                                                                 \
    {                                                                                                                  \
        RSINST_RECORD("opencl", "wrapper", #name, ""), NULL, #name, NULL                                               \
    }

static inline void leave_call(struct rsinst_node *const *call)
{
    rsinst_exit_from_stack(*call);
}

/* Starts a wrapper: declares `next`, and `call`, which is open until the wrapper returns and may be null. */
#define BEGIN_CALL(name)                                                                                               \
    static struct rsinst_wrapped function = FUNCTION(name);                                                            \
    __typeof__(&(name)) next = (__typeof__(next))rsinst_opencl_next(&function, __builtin_return_address(0));           \
    struct rsinst_node *const call __attribute__((cleanup(leave_call), unused)) =                                      \
        rsinst_enter_from_stack(&function.site)

/* Defines `unseen_NAME`, which calls the library without a record. */
#define UNSEEN_QUERY(name)                                                                                             \
    static bool unseen_##name(word object, uint32_t property, size_t room, void *value)                                \
    {                                                                                                                  \
        static struct rsinst_wrapped function = FUNCTION(name);                                                        \
        return ((query *)rsinst_opencl_next(&function, NULL))(object, property, room, value, NULL) == CL_SUCCESS;      \
    }

/* WORDS(a, b) is `word a, word b`. */
#define WORDS(...) FIFTEENTH(__VA_ARGS__, W14, W13, W12, W11, W10, W9, W8, W7, W6, W5, W4, W3, W2, W1, )(__VA_ARGS__)
#define FIFTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, chosen, ...) chosen
#define W1(name) word name
#define W2(name, ...) word name, W1(__VA_ARGS__)
#define W3(name, ...) word name, W2(__VA_ARGS__)
#define W4(name, ...) word name, W3(__VA_ARGS__)
#define W5(name, ...) word name, W4(__VA_ARGS__)
#define W6(name, ...) word name, W5(__VA_ARGS__)
#define W7(name, ...) word name, W6(__VA_ARGS__)
#define W8(name, ...) word name, W7(__VA_ARGS__)
#define W9(name, ...) word name, W8(__VA_ARGS__)
#define W10(name, ...) word name, W9(__VA_ARGS__)
#define W11(name, ...) word name, W10(__VA_ARGS__)
#define W12(name, ...) word name, W11(__VA_ARGS__)
#define W13(name, ...) word name, W12(__VA_ARGS__)
#define W14(name, ...) word name, W13(__VA_ARGS__)

#pragma GCC visibility pop

#endif
