/* The kernels, copies and fills that the devices have done, from CUPTI's buffers of activity records.
 *
 * CUPTI delivers them on a thread of its own. They are booked during the program's next call, so that this thread does
 * not appear in the report. The KERNEL_RECORD and the like are the newest in the toolkit's header. */
#include "adapters/device/work.h"
#include "adapters/cuda/adapter.h"
#include "rsinst_trace.h"

/* A buffer is held back until all its work is done, so a small one keeps the profile recent. */
enum { BUFFER_SIZE = 256 * 1024 };

static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                           CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};

struct buffer {
    struct buffer *next;
    size_t length;
    _Alignas(64) uint8_t records[];
};

static struct buffer *spare, *delivered, **end_of_delivered = &delivered;
static bool are_lists_locked, is_booking;
static uint64_t dropped;

static rsinst_site dropped_records = RSINST_RECORD("metric", "uint64", "device_records_dropped", "occ");

static enum device_copy copy_of(uint8_t kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return COPY_TO_DEVICE;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return COPY_FROM_DEVICE;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return COPY_BETWEEN_DEVICES;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return COPY_WITHIN_HOST;
    default:
        return COPY_WITHIN_DEVICE;
    }
}

/* What all kinds of record have. Times are CUPTI's nanoseconds, and 0 if it has none. */
struct work {
    uint64_t start, end;
    uint64_t stream;
    uint32_t correlation;
};

#define WORK_OF(record)                                                                                                \
    ((struct work){(record)->start, (record)->end, (uint64_t)(record)->contextId << 32 | (record)->streamId,           \
                   (record)->correlationId})

/* One moment by both clocks. It moves only when they have drifted apart, which keeps a stream's work in its order. */
static struct {
    uint64_t tick, nanosecond;
    double rate;
} anchor;

static uint64_t tick_of(uint64_t nanosecond)
{
    return anchor.tick + (uint64_t)(int64_t)((double)(int64_t)(nanosecond - anchor.nanosecond) * anchor.rate);
}

static void compare_clocks(void)
{
    enum { TOLERATED_NANOSECONDS = 5000 };
    uint64_t nanosecond, before = rsinst_trace_now();
    if (rsinst_cupti.GetTimestamp(&nanosecond) != CUPTI_SUCCESS)
        return;
    uint64_t after = rsinst_trace_now(), expected = tick_of(nanosecond);
    uint64_t margin = (uint64_t)(TOLERATED_NANOSECONDS * anchor.rate);
    if (expected + margin < before || expected > after + margin)
        anchor = (__typeof__(anchor)){before + (after - before) / 2, nanosecond, rsinst_trace_rate() / 1e9};
}

static void warn_once(bool *has_warned, const char *text)
{
    if (try_lock(has_warned))
        rsinst_note("warning", text);
}

/* Work that no launch accounts for, such as a copy while a library loads its code, has a place at the top. */
static struct launch launch_of(uint32_t correlation)
{
    static rsinst_site site = RSINST_RECORD("cuda", "wrapper", "%28other%20CUDA%20calls%29", "");
    struct launch launch;
    if (rsinst_cuda_recall(correlation, &launch))
        return launch;
    struct rsinst_ledger *ledger = rsinst_cuda_ledger();
    return (struct launch){ledger ? rsinst_ledger_visit(ledger, NULL, &site) : NULL, ledger, correlation};
}

static struct device_account book(struct work work, rsinst_site *site)
{
    static bool has_warned;
    struct launch launch = launch_of(work.correlation);
    struct rsinst_node *node = launch.node && site ? rsinst_ledger_visit(launch.ledger, launch.node, site) : NULL;
    struct device_account account = {node, launch.ledger};
    if (node && (work.start == 0 || work.end < work.start)) {
        warn_once(&has_warned, "Some CUDA kernels or copies had not finished when the program ended, or CUPTI gave no "
                               "times for them. They are counted, but their device time is missing.");
    } else if (node) {
        rsinst_device_time(account, work.end - work.start);
        rsinst_device_trace(account, work.stream, tick_of(work.start), tick_of(work.end));
    }
    return account;
}

static void book_copy(struct work work, enum device_copy copy, uint64_t bytes)
{
    static rsinst_site sites[] = COPY_SITES("cuda");
    rsinst_device_bytes(book(work, &sites[copy]), copy, bytes, NULL);
}

static void book_record(const CUpti_Activity *record)
{
    const KERNEL_RECORD *kernel = (const void *)record;
    const COPY_RECORD *copy = (const void *)record;
    const PEER_COPY_RECORD *peer_copy = (const void *)record;
    const FILL_RECORD *fill = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        book(WORK_OF(kernel), rsinst_cuda_kernel_site(kernel->name));
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        book_copy(WORK_OF(copy), copy_of(copy->copyKind), copy->bytes);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        book_copy(WORK_OF(peer_copy), COPY_BETWEEN_DEVICES, peer_copy->bytes);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        book_copy(WORK_OF(fill), COPY_FILL, fill->bytes);
}

static void count_dropped(void)
{
    static bool has_warned;
    uint64_t count = __atomic_exchange_n(&dropped, 0, __ATOMIC_RELAXED);
    if (count == 0)
        return;
    rsinst_add_uint64(NULL, &dropped_records, count);
    warn_once(&has_warned, "CUPTI dropped the records of some kernels or copies, so their counts, bytes and device "
                           "times are too low. The metric device_records_dropped says how many.");
}

static struct buffer *exchange_for_delivered(struct buffer *booked)
{
    lock(&are_lists_locked);
    if (booked) {
        booked->next = spare;
        spare = booked;
    }
    struct buffer *buffer = delivered;
    if (buffer) {
        __atomic_store_n(&delivered, buffer->next, __ATOMIC_RELAXED);
        end_of_delivered = buffer->next ? end_of_delivered : &delivered;
    }
    unlock(&are_lists_locked);
    return buffer;
}

void rsinst_cuda_book_work(bool may_wait)
{
    if (may_wait)
        lock(&is_booking);
    else if (!__atomic_load_n(&delivered, __ATOMIC_RELAXED) || !try_lock(&is_booking))
        return;
    if (rsinst_tracing())
        compare_clocks();
    for (struct buffer *buffer = NULL; (buffer = exchange_for_delivered(buffer));) {
        CUpti_Activity *record = NULL;
        while (buffer->length > 0 &&
               rsinst_cupti.ActivityGetNextRecord(buffer->records, buffer->length, &record) == CUPTI_SUCCESS)
            book_record(record);
    }
    count_dropped();
    unlock(&is_booking);
}

static void CUPTIAPI lend_buffer(uint8_t **records, size_t *size, size_t *most_records)
{
    lock(&are_lists_locked);
    struct buffer *buffer = spare;
    spare = buffer ? buffer->next : NULL;
    unlock(&are_lists_locked);
    buffer = buffer ? buffer : rsinst_allocate(BUFFER_SIZE);
    *records = buffer ? buffer->records : NULL;
    *size = buffer ? BUFFER_SIZE - sizeof *buffer : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *records, size_t size, size_t length)
{
    (void)size;
    size_t count = 0;
    if (rsinst_cupti.ActivityGetNumDroppedRecords(context, stream, &count) == CUPTI_SUCCESS)
        __atomic_add_fetch(&dropped, count, __ATOMIC_RELAXED);
    if (!records)
        return;
    struct buffer *buffer = (struct buffer *)(records - offsetof(struct buffer, records));
    *buffer = (struct buffer){NULL, length};
    lock(&are_lists_locked);
    __atomic_store_n(end_of_delivered, buffer, __ATOMIC_RELAXED);
    end_of_delivered = &buffer->next;
    unlock(&are_lists_locked);
}

CUptiResult rsinst_cuda_watch_work(void)
{
    CUptiResult result = rsinst_cupti.ActivityRegisterCallbacks(lend_buffer, take_buffer);
    for (size_t i = 0; result == CUPTI_SUCCESS && i < sizeof kinds / sizeof *kinds; i++)
        result = rsinst_cupti.ActivityEnable(kinds[i]);
    if (result != CUPTI_SUCCESS)
        rsinst_cuda_ignore_work();
    rsinst_device_watch_driver(result == CUPTI_SUCCESS);
    return result;
}

void rsinst_cuda_ignore_work(void)
{
    rsinst_device_watch_driver(false);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        rsinst_cupti.ActivityDisable(kinds[i]);
}
