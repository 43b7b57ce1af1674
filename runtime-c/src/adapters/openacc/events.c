/* The events of OpenACC's profiling interface. They make regions of the constructs that have no probe, and say what the
 * devices do. The numbers and types are those of the specification since version 2.5. */
#include <errno.h>

#include "adapters/device/directive.h"
#include "adapters/device/work.h"
#include "adapters/library/named.h"
#include "adapters/openacc/openacc.h"
#include "rsinst_trace.h"

/* Each start is followed by its end. */
enum event {
    ENTER_DATA_START = 10,
    EXIT_DATA_START = 12,
    UPDATE_START = 14,
    COMPUTE_START = 16,
    LAUNCH_START = 18,
    UPLOAD_START = 20,
    DOWNLOAD_START = 22,
    WAIT_START = 24,
    LAST_EVENT = 25,
};

enum { CONSTRUCT_KERNELS = 1, CONSTRUCT_SERIAL = 16 };
enum { DEVICE_HOST = 2, INTERFACE_CUDA = 1, REGISTER = 0 };

struct acc_prof_info {
    int event, valid_bytes, version, device_type, device, thread;
    long async, queue;
    const char *file, *function;
    int line;
};

struct acc_event_info {
    int event, valid_bytes, construct, is_implicit;
    void *for_tools;
    /* Only an upload or a download has these three. */
    const char *variable;
    size_t bytes;
    const void *host;
};

struct acc_api_info {
    int interface;
};

/* The start of what GCC's library keeps for each thread. */
struct gcc_thread {
    void *devices[3], *mapped_data;
    const struct acc_prof_info *about;
    const struct acc_api_info *interface;
};

static gcc_thread_function *get_gcc_thread;
static bool *is_taken; /* null unless this copy has joined */

static rsinst_site kernel_site = RSINST_RECORD("openacc", "kernel", "acc%20kernel", "");

/* The events of a thread that have started and not ended. */
enum { DEEPEST = 8 };
static __thread struct started {
    struct rsinst_node *node; /* that it has opened */
    uint64_t tick;
} started[DEEPEST];
static __thread unsigned depth;

/* On the host, a compute construct may call a function that has constructs too. Once there is a tool, GCC's library
 * aborts at that, because the thread still points to the outer one's event. Nothing else on the host needs it there. */
static void allow_nesting(const struct acc_prof_info *about, const struct acc_api_info *interface)
{
    struct gcc_thread *thread = get_gcc_thread ? get_gcc_thread() : NULL;
    if (thread && thread->about == about && thread->interface == interface)
        thread->about = NULL, thread->interface = NULL;
}

static const char *name_of(enum event start, const struct acc_event_info *event)
{
    switch (start) {
    case COMPUTE_START:
        return event->construct == CONSTRUCT_KERNELS  ? "acc kernels"
               : event->construct == CONSTRUCT_SERIAL ? "acc serial"
               : get_gcc_thread                       ? "acc compute" /* it calls them all parallel */
                                                      : "acc parallel";
    case ENTER_DATA_START:
        return "acc enter data";
    case EXIT_DATA_START:
        return "acc exit data";
    case UPDATE_START:
        return "acc update";
    default:
        return "acc wait";
    }
}

/* The region that an event opens; or null if a probe or an earlier event has opened its construct. The two ends of a
 * probed `acc data` are regions too, unless the device is the host, where they do nothing. */
static rsinst_site site_of(enum event start, const struct acc_prof_info *about, const struct acc_event_info *event)
{
    bool computes = start == COMPUTE_START;
    if (IS_IN("openacc", "target") || IS_IN("openacc", "wrapper") ||
        (!computes && about->device_type == DEVICE_HOST && IS_IN("openacc", "region")))
        return NULL;
    bool is_placed = about->file && about->line > 0;
    return rsinst_site_placed("openacc", computes ? "target" : "wrapper", name_of(start, event), NULL,
                              is_placed ? about->file : NULL, is_placed ? (unsigned)about->line : 0);
}

/* Work for another device than the host, which has merely been queued when it is reported. */
static void count_queued(enum event start, const struct acc_prof_info *about, const struct acc_event_info *event,
                         const struct acc_api_info *interface)
{
    static rsinst_site copy_sites[] = COPY_SITES("openacc");
    static bool has_noted;
    if (about->device_type == DEVICE_HOST ||
        (interface->interface == INTERFACE_CUDA && rsinst_device_driver_is_watched()))
        return;
    enum device_copy copy = start == UPLOAD_START ? COPY_TO_DEVICE : COPY_FROM_DEVICE;
    if (start == LAUNCH_START)
        rsinst_device_visit(&kernel_site);
    else
        rsinst_device_bytes(rsinst_device_visit(&copy_sites[copy]), copy, event->bytes, event->host);
    if (about->async >= -1)
        rsinst_device_has_queued(true);
    if (__atomic_exchange_n(&has_noted, true, __ATOMIC_RELAXED))
        return;
    if (get_gcc_thread)
        rsinst_note("warning", "GCC's OpenACC library reports neither the program's copies nor any device time. On "
                               "NVIDIA's GPUs, CUDA's adapter measures both; AMD's are not supported.");
    else
        rsinst_note("warning", "OpenACC's kernels and copies have no device time, since its library does not report "
                               "any. On NVIDIA's GPUs, CUDA's adapter measures it; AMD's are not supported.");
}

static void end(enum event start, const struct acc_prof_info *about)
{
    if (start == COMPUTE_START)
        rsinst_device_is_working(false);
    if (start == WAIT_START)
        rsinst_device_has_queued(false);
    if (--depth >= DEEPEST)
        return;
    /* The outermost construct's time holds that of any inside. */
    if (start == COMPUTE_START && about->device_type == DEVICE_HOST && depth == 0 && IS_IN("openacc", "target")) {
        uint64_t now = rsinst_trace_now();
        rsinst_device_ran_here(rsinst_device_visit(&kernel_site), about->device, started[depth].tick, now);
    }
    EXIT_DIRECTIVE(started[depth].node);
}

static void on_event(struct acc_prof_info *about, const struct acc_event_info *event,
                     const struct acc_api_info *interface)
{
    int saved = errno;
    enum event start = (enum event)(event->event & ~1);
    bool begins = event->event == (int)start;
    if (start == LAUNCH_START || start == UPLOAD_START || start == DOWNLOAD_START) {
        if (begins)
            count_queued(start, about, event, interface);
    } else if (begins) {
        if (start == COMPUTE_START) {
            if (about->device_type == DEVICE_HOST)
                allow_nesting(about, interface);
            rsinst_device_is_working(true);
        }
        if (depth < DEEPEST) {
            rsinst_site site = site_of(start, about, event);
            started[depth].node = site ? ENTER_DIRECTIVE(&site) : NULL;
            started[depth].tick = rsinst_trace_now();
        }
        depth++;
    } else if (depth > 0) { /* The adapter may have joined inside a construct. */
        end(start, about);
    }
    errno = saved;
}

void rsinst_openacc_join(acc_registration *add, gcc_thread_function *gcc_thread)
{
    bool is_wanted = rsinst_measuring() && rsinst_is_on(SETTING_OPENACC, true);
    bool *flag = is_wanted ? rsinst_shared("openacc", sizeof *flag) : NULL;
    if (!flag || __atomic_exchange_n(flag, true, __ATOMIC_ACQUIRE))
        return;
    is_taken = flag;
    get_gcc_thread = gcc_thread;
    for (int event = ENTER_DATA_START; event <= LAST_EVENT; event++)
        add(event, on_event, REGISTER);
}

void rsinst_openacc_leave(acc_registration *remove)
{
    if (!is_taken)
        return;
    for (int event = ENTER_DATA_START; event <= LAST_EVENT; event++)
        remove(event, on_event, REGISTER);
    __atomic_store_n(is_taken, false, __ATOMIC_RELEASE);
}
