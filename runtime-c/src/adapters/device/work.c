#include "adapters/device/work.h"

#include <pthread.h>

#include "rsinst_process.h"
#include "rsinst_text.h"
#include "rsinst_trace.h"

enum { MOST_STREAMS = 4096, ADDRESS_BITS = 10 };
/* In the word of rsinst_busy_devices. */
enum { HAS_QUEUED = 1, ONE_WORKING = 2 };

/* Shared by all adapters and copies of the runtime. */
struct devices {
    bool is_driver_watched;
    /* The bytes that have come from devices, and have not gone back. */
    uint64_t fetched;
    const void *copied[1 << ADDRESS_BITS];
    /* Each has its complement here, so that 0 is free. */
    uint64_t streams[MOST_STREAMS];
};

static struct devices *shared_devices(void)
{
    static struct devices *_Atomic devices;
    if (!devices)
        devices = rsinst_shared("devices", sizeof(struct devices));
    return devices;
}

struct device_account rsinst_device_visit(rsinst_site *site)
{
    struct rsinst_node *node = site && *site ? link_with_rsinst_enter(site) : NULL;
    if (node)
        link_with_rsinst_exit(node);
    return (struct device_account){node, NULL};
}

static void add_bytes(struct device_account account, rsinst_site *metric, uint64_t bytes)
{
    if (account.ledger)
        rsinst_ledger_add_uint64(account.ledger, account.node, metric, bytes);
    else
        rsinst_add_uint64(account.node, metric, bytes);
}

/* How much of a copy is data on its way back to a device. A program that streams fresh memory through one has none. */
static uint64_t sent_back(struct devices *devices, enum device_copy copy, uint64_t bytes, const void *host)
{
    const void **slot = &devices->copied[(uintptr_t)host * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ADDRESS_BITS)];
    bool is_known = !host || __atomic_exchange_n(slot, host, __ATOMIC_RELAXED) == host;
    if (copy == COPY_FROM_DEVICE)
        __atomic_add_fetch(&devices->fetched, bytes, __ATOMIC_RELAXED);
    if (copy == COPY_FROM_DEVICE || !is_known)
        return 0;
    uint64_t fetched = __atomic_load_n(&devices->fetched, __ATOMIC_RELAXED), back;
    do
        back = bytes < fetched ? bytes : fetched;
    while (!__atomic_compare_exchange_n(&devices->fetched, &fetched, fetched - back, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED));
    return back;
}

#define BYTES(name) RSINST_RECORD("metric", "uint64", name, "bytes")

void rsinst_device_bytes(struct device_account account, enum device_copy copy, uint64_t bytes, const void *host)
{
    static rsinst_site to = BYTES("bytes_to_device"), from = BYTES("bytes_from_device"),
                       back = BYTES("bytes_sent_back");
    static rsinst_site copied = BYTES("bytes_copied"), mapped = BYTES("bytes_mapped");
    if (!account.node)
        return;
    if (copy != COPY_TO_DEVICE && copy != COPY_FROM_DEVICE) {
        add_bytes(account, copy == COPY_MAPPING ? &mapped : &copied, bytes);
        return;
    }
    add_bytes(account, copy == COPY_TO_DEVICE ? &to : &from, bytes);
    struct devices *devices = shared_devices();
    uint64_t returning = devices ? sent_back(devices, copy, bytes, host) : 0;
    if (returning)
        add_bytes(account, &back, returning);
}

static void add_seconds(struct device_account account, double seconds)
{
    static rsinst_site metric = RSINST_RECORD("metric", "double", "device_time", "sec");
    if (account.ledger)
        rsinst_ledger_add_double(account.ledger, account.node, &metric, seconds);
    else if (account.node)
        rsinst_add_double(account.node, &metric, seconds);
}

void rsinst_device_time(struct device_account account, uint64_t nanoseconds)
{
    add_seconds(account, (double)nanoseconds / 1e9);
}

/* Programs that make ever new streams come to share rows. */
static unsigned row_of(struct devices *devices, uint64_t stream)
{
    for (unsigned row = 0; row < MOST_STREAMS; row++) {
        uint64_t known = __atomic_load_n(&devices->streams[row], __ATOMIC_RELAXED);
        if (!known && __atomic_compare_exchange_n(&devices->streams[row], &known, ~stream, false, __ATOMIC_RELAXED,
                                                  __ATOMIC_RELAXED))
            return row;
        if (known == ~stream)
            return row;
    }
    return stream % MOST_STREAMS;
}

void rsinst_device_trace(struct device_account account, uint64_t stream, uint64_t start, uint64_t end)
{
    struct devices *devices = account.node && rsinst_tracing() ? shared_devices() : NULL;
    if (devices)
        rsinst_trace_activity(account.node, row_of(devices, stream), start, end);
}

void rsinst_device_add_stream(uint64_t stream)
{
    struct devices *devices = rsinst_tracing() ? shared_devices() : NULL;
    if (devices)
        row_of(devices, stream);
}

void rsinst_device_ran_here(struct device_account account, int device, uint64_t start, uint64_t end)
{
    if (!account.node)
        return;
    struct floating_point program = rsinst_set_floating_point_aside();
    add_seconds(account, rsinst_seconds(end > start ? end - start : 0));
    rsinst_restore_floating_point(program);
    rsinst_device_trace(account, rsinst_hash((uintptr_t)pthread_self(), &device, sizeof device), start, end);
}

void rsinst_device_has_queued(bool has_queued)
{
    unsigned *busy = rsinst_busy_devices();
    if (busy && (__atomic_load_n(busy, __ATOMIC_RELAXED) & HAS_QUEUED) != has_queued) {
        if (has_queued)
            __atomic_or_fetch(busy, HAS_QUEUED, __ATOMIC_RELAXED);
        else
            __atomic_and_fetch(busy, ~(unsigned)HAS_QUEUED, __ATOMIC_RELAXED);
    }
}

void rsinst_device_is_working(bool is_working)
{
    unsigned *busy = rsinst_busy_devices();
    if (busy)
        __atomic_add_fetch(busy, is_working ? ONE_WORKING : -(unsigned)ONE_WORKING, __ATOMIC_RELAXED);
}

void rsinst_device_watch_driver(bool is_watched)
{
    struct devices *devices = shared_devices();
    if (devices)
        __atomic_store_n(&devices->is_driver_watched, is_watched, __ATOMIC_RELAXED);
}

bool rsinst_device_driver_is_watched(void)
{
    const struct devices *devices = shared_devices();
    return devices && __atomic_load_n(&devices->is_driver_watched, __ATOMIC_RELAXED);
}
