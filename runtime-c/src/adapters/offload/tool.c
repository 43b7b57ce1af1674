/* OMPT's events of devices, which come on the thread that runs the construct. The numbers are the specification's, and
 * the callbacks leave out the trailing parameters that they do not need. */
#include "adapters/offload/call.h"
#include "rsinst_trace.h"

enum { ON_DEVICE_INITIALIZE = 12, ON_TARGET = 33, ON_DATA_OPERATION = 34, ON_SUBMIT = 35 };
enum { SCOPE_BEGIN = 1, SCOPE_END = 2 };
/* The last two are added to the number of a construct, and of an operation. */
enum { ALLOCATION = 1, TRANSFER_TO_DEVICE, TRANSFER_FROM_DEVICE, NOWAIT = 8, ASYNC = 16 };

/* For a construct or routine whose entry point rsinst has not seen. */
static __thread struct target_call own_call;
static __thread int kernels_device;

static void on_device_initialize(void)
{
    __atomic_store_n(&rsinst_offloading()->is_reported, true, __ATOMIC_RELAXED);
}

static inline __attribute__((always_inline)) void begin_own_call(enum target_construct construct)
{
    own_call.construct = construct;
    begin_target(&own_call);
}

static void on_target(int kind, int endpoint, int device)
{
    on_device_initialize();
    kind &= ~NOWAIT;
    kernels_device = device;
    const struct target_call *call = rsinst_target_open_call();
    if (endpoint == SCOPE_BEGIN && !call && kind >= TARGET && kind <= TARGET_UPDATE)
        begin_own_call((enum target_construct)kind);
    else if (endpoint == SCOPE_END && call == &own_call)
        end_target(&own_call, true);
}

static void on_submit(int endpoint)
{
    struct target_call *call = rsinst_target_open_call();
    uint64_t now = rsinst_trace_now();
    if (call && endpoint & SCOPE_BEGIN)
        call->start = now;
    if (call && call->node && endpoint & SCOPE_END)
        rsinst_target_kernel(kernels_device, call->start, now);
}

static void on_data_operation(int endpoint, const void *task, const void *target, const void *id, int operation,
                              const void *from, int from_device, const void *to, int to_device, size_t bytes)
{
    (void)task, (void)target, (void)id;
    /* A copy between devices is reported as one from a device, to another number than the host's. */
    static _Atomic int host = -1;
    operation &= ~ASYNC;
    if (operation == ALLOCATION)
        host = from_device;
    if (operation != TRANSFER_TO_DEVICE && operation != TRANSFER_FROM_DEVICE)
        return;
    if (endpoint & SCOPE_BEGIN && !rsinst_target_open_call())
        begin_own_call(TARGET_MEMCPY);
    struct target_call *call = rsinst_target_open_call();
    uint64_t now = rsinst_trace_now();
    if (call && endpoint & SCOPE_BEGIN)
        call->start = now;
    if (!call || !(endpoint & SCOPE_END))
        return;
    enum device_copy copy = operation == TRANSFER_TO_DEVICE ? COPY_TO_DEVICE
                            : host < 0 || to_device == host ? COPY_FROM_DEVICE
                            : to_device == from_device      ? COPY_WITHIN_DEVICE
                                                            : COPY_BETWEEN_DEVICES;
    bool goes_out = copy == COPY_TO_DEVICE;
    if (call->node)
        rsinst_target_copy(goes_out ? to_device : from_device, copy, bytes, goes_out ? from : to, call->start, now);
    if (call->construct == TARGET_MEMCPY)
        end_target(&own_call, true);
}

void rsinst_target_join_ompt(int (*set_callback)(int event, void (*callback)(void)))
{
    struct offloading *state = rsinst_offloading();
    if (!state)
        return;
    state->is_tool = true;
    set_callback(ON_DEVICE_INITIALIZE, on_device_initialize);
    set_callback(ON_TARGET, (void (*)(void))on_target);
    set_callback(ON_DATA_OPERATION, (void (*)(void))on_data_operation);
    set_callback(ON_SUBMIT, (void (*)(void))on_submit);
}
