/* How the work of devices is recorded, whichever adapter has seen it. Each kernel or copy is a visit below the call or
 * construct that asked for it, and has its time on the device, its bytes and its row of the timeline from here. */
#ifndef RSINST_DEVICE_WORK_H
#define RSINST_DEVICE_WORK_H

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

enum device_copy {
    COPY_TO_DEVICE,
    COPY_FROM_DEVICE,
    COPY_WITHIN_DEVICE,
    COPY_BETWEEN_DEVICES,
    COPY_WITHIN_HOST,
    COPY_FILL,
    COPY_MAPPING, /* which the driver may or may not copy; it has no region of its own */
};

#define COPY_SITE(kind, name) RSINST_RECORD(kind, "data%20transfer", name, "")

/* Initialises an array with the regions of an adapter's copies. */
#define COPY_SITES(kind)                                                                                               \
    {                                                                                                                  \
        [COPY_TO_DEVICE] = COPY_SITE(kind, "copy%20to%20device"),                                                      \
        [COPY_FROM_DEVICE] = COPY_SITE(kind, "copy%20from%20device"),                                                  \
        [COPY_WITHIN_DEVICE] = COPY_SITE(kind, "copy%20within%20device"),                                              \
        [COPY_BETWEEN_DEVICES] = COPY_SITE(kind, "copy%20between%20devices"),                                          \
        [COPY_WITHIN_HOST] = COPY_SITE(kind, "copy%20within%20host"), [COPY_FILL] = COPY_SITE(kind, "fill"),           \
    }

/* Where figures go. Without a ledger they count for the calling thread, and without a node they are dropped. */
struct device_account {
    struct rsinst_node *node;
    struct rsinst_ledger *ledger;
};

/* Counts a kernel or copy below the calling thread's innermost open region. The host spends no time in the visit. */
struct device_account rsinst_device_visit(rsinst_site *site);

/* Copies must be booked in the order in which they were asked for. `host` is the data's address on the host, or null if
 * that is unknown. It is never followed. */
void rsinst_device_bytes(struct device_account account, enum device_copy copy, uint64_t bytes, const void *host);

void rsinst_device_time(struct device_account account, uint64_t nanoseconds);

/* Adds work to the trace, between two ticks. `stream` is any number that tells the stream or queue from the others. */
void rsinst_device_trace(struct device_account account, uint64_t stream, uint64_t start, uint64_t end);

/* Gives a stream its row now, rather than with its first work. */
void rsinst_device_add_stream(uint64_t stream);

/* The time and the trace, for a device that has done the work on the calling thread. */
void rsinst_device_ran_here(struct device_account account, int device, uint64_t start, uint64_t end);

/* What tells the samples that find the host working beside a device from those that find it keeping one idle: whether
 * work is queued that the host has not waited for, and that a thread begins or ends to see some work through. */
void rsinst_device_has_queued(bool has_queued);
void rsinst_device_is_working(bool is_working);

/* An adapter gets the GPUs' work from their driver, with its times. The adapters of directives then leave it out. */
void rsinst_device_watch_driver(bool is_watched);
bool rsinst_device_driver_is_watched(void);

#pragma GCC visibility pop

#endif
