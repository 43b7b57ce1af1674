/* OpenMP's offloading with LLVM's library.
 *
 * Its entry points say which directive runs, and `constructs.c` makes a region of that. OMPT says what the devices then
 * do, in `tool.c`. Where it does not, `clauses.c` works that out from the directive's map clauses. */
#ifndef RSINST_OFFLOAD_H
#define RSINST_OFFLOAD_H

#include <pthread.h>

#include "adapters/device/work.h"

#pragma GCC visibility push(hidden)

/* The first four have OMPT's numbers. */
enum target_construct { TARGET = 1, TARGET_ENTER_DATA, TARGET_EXIT_DATA, TARGET_UPDATE, TARGET_MEMCPY };

/* What the compiler passes for a place in the source. */
struct source_place {
    int32_t reserved[4];
    const char *text; /* ";FILE;FUNCTION;LINE;COLUMN;;", with the line 0 if the source was compiled without lines */
};

/* The items of a directive's map clauses, be they written or implied. */
struct maps {
    int32_t count;
    void *const *addresses;
    const int64_t *sizes;
    const int64_t *types;
};

enum { MOST_MAPS = 1024 };

/* A construct between its start and its end. Only the first six members are the caller's to fill. */
struct target_call {
    enum target_construct construct;
    int64_t device;
    const struct source_place *place; /* or null */
    const void *kernel;               /* what the library knows it by, or null */
    struct maps maps;
    const void *caller;

    rsinst_site site;
    struct rsinst_node *node;
    uint64_t start; /* of what the device does now */
    bool is_open;
    bool follows_clauses;
    uint64_t was_present[MOST_MAPS / 64];
};

enum { MOST_BINARIES = 64 };

/* Shared by all copies of the runtime, since one may see the entry points and another be the tool. */
struct offloading {
    pthread_key_t open_call;
    bool has_key;
    bool is_tool;
    bool is_reported; /* OMPT has told of a device */
    bool has_host_code;
    bool has_other_code;
    bool shares_memory;
    bool has_noted_clauses;
    bool has_noted_times;
    bool has_noted_fallback;
    const struct binary *binaries[MOST_BINARIES];
};

/* Null unless offloading is measured. */
struct offloading *rsinst_offloading(void);

/* The construct that the calling thread is in, or null. */
struct target_call *rsinst_target_open_call(void);

/* Returns whether the construct is to be measured. The caller then enters `call->site` as `call->node`, and calls the
 * second. The third may follow in any case, and the caller then leaves the node. */
bool rsinst_target_prepare(struct target_call *call);
void rsinst_target_begin(struct target_call *call);
void rsinst_target_end(struct target_call *call, bool has_offloaded);

/* Book what a device has done for the open construct. Their time counts only if the device is the host itself: any
 * other has merely been given the work by then. `end` is 0 if the time is unknown. */
void rsinst_target_kernel(int device, uint64_t start, uint64_t end);
void rsinst_target_copy(int device, enum device_copy copy, uint64_t bytes, const void *host, uint64_t start,
                        uint64_t end);

/* Before and after a construct that OMPT may not report. The first returns whether it goes to a device. */
bool rsinst_target_note_presence(struct target_call *call);
void rsinst_target_follow_clauses(const struct target_call *call, uint64_t end);

/* An executable or library hands the library its code for devices, takes it back, and says what it requires. The
 * first opens the region in which the library then starts its drivers, and may return null. */
struct rsinst_node *rsinst_target_register(const struct binary *binary);
void rsinst_target_unregister(const struct binary *binary);
void rsinst_target_require(int64_t flags);

/* The symbol of a kernel, or null. */
const char *rsinst_target_kernel_symbol(const void *kernel);

/* Asks OMPT for the devices' events, given its `ompt_set_callback`. This copy must stay loaded. */
void rsinst_target_join_ompt(int (*set_callback)(int event, void (*callback)(void)));

#pragma GCC visibility pop

#endif
