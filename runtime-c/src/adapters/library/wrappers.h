/* What generated wrappers call. This precedes the library's own header, and so includes nothing and defines no macro
 * that the library could have a use for. */
#ifndef RSINST_LIBRARY_WRAPPERS_H
#define RSINST_LIBRARY_WRAPPERS_H

#pragma GCC visibility push(hidden)

struct rsinst_node;

typedef void (*rsinst_any_function)(void);

/* A wrapped function. The last two are for a preloaded wrapper. */
struct rsinst_wrapped {
    const char *site;
    rsinst_any_function next;
    const char *symbol;
    const char *version; /* null unless the library has several */
};

/* Set `next` on the first call: to what the linker has bound, or to what the loader would have. `libraries` ends with
 * null, and is tried if the caller has none. Where no definition exists, the program ends as it would have anyway. */
void rsinst_take_linked(struct rsinst_wrapped *function, rsinst_any_function real);
void rsinst_find_next(struct rsinst_wrapped *function, const char *const *libraries, const void *caller);

/* As the second, but returns 0 where no definition exists. */
int rsinst_look_for_next(struct rsinst_wrapped *function, const char *const *libraries, const void *caller);

/* Opens a call. `frame` is where the wrapper stands on the stack. May return null. */
struct rsinst_node *rsinst_enter_library(struct rsinst_wrapped *function, const void *frame);

/* The same for a layer of communication, whose calls to itself are not recorded. A transfer books its own bytes, and
 * hides the layers beneath it, which would book them again. */
struct rsinst_node *rsinst_enter_layer(struct rsinst_wrapped *function, const void *frame);
struct rsinst_node *rsinst_enter_transfer(struct rsinst_wrapped *function, const void *frame);

/* The cleanup of a wrapper's variable, so that it also runs when an exception passes. */
void rsinst_leave_library(struct rsinst_node *const *node);

/* Book a one-sided transfer on the open call. The target is negative if there may be several. */
void rsinst_put(int target, __UINT64_TYPE__ bytes);
void rsinst_get(int target, __UINT64_TYPE__ bytes);

/* Records this process's number among the processing elements. */
void rsinst_element_started(int number, int count);

#pragma GCC visibility pop

#endif
