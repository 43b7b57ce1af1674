/* The start and the end of measuring CUDA, and when CUPTI is asked for what it holds. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapters/cuda/adapter.h"
#include "rsinst_trace.h"

/* After a wait, finished work is fetched so that a kill loses little. That may take one part in so many of the time. */
enum { FETCHING_SHARE = 200 };

static enum { IDLE, SUBSCRIBED, WATCHING, EXITING } _Atomic stage;
static CUpti_SubscriberHandle subscriber;
static _Atomic uint64_t next_fetch;
/* A forked child has no use of its parent's driver. */
static pid_t owner;

static void warn_of(CUptiResult result, const char *loss)
{
    const char *name = "an unknown error";
    rsinst_cupti.GetResultString(result, &name);
    const char *cure = "";
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        cure = "; another tool has it, and goes first";
    else if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        cure = "; ask your administrator to load the driver with NVreg_RestrictProfilingToAdminUsers=0";
    else if (result == CUPTI_ERROR_NOT_INITIALIZED || result == CUPTI_ERROR_INVALID_DEVICE)
        cure = "; check with nvidia-smi that the driver runs, and that the toolkit is no newer than it";
    WARN(loss, ": CUPTI answers ", name, cure);
}

static void fetch(uint32_t flags)
{
    rsinst_cupti.ActivityFlushAll(flags);
    rsinst_cuda_book_work(true);
}

/* Waiting for unfinished work could hang a program that would have ended. */
static void finish(void)
{
    if (stage != WATCHING || owner != getpid())
        return;
    stage = EXITING;
    fetch(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

/* Not before the program makes a context: CUPTI would start the driver, which then no longer heeds a change of
 * CUDA_VISIBLE_DEVICES and is of no use to a forked child. */
static void watch(void)
{
    static bool is_locked, has_tried;
    lock(&is_locked);
    if (!has_tried) {
        has_tried = true;
        owner = getpid();
        CUptiResult result = rsinst_cuda_watch_work();
        if (result == CUPTI_SUCCESS)
            stage = WATCHING;
        else
            warn_of(result, "CUDA's kernels and copies are not measured");
        /* This late, so that it runs before the handlers of the driver and of CUDA's runtime. */
        (void)atexit(finish);
    }
    unlock(&is_locked);
}

static void after_call(bool has_waited)
{
    if (stage < WATCHING)
        return;
    uint64_t start = has_waited ? rsinst_trace_now() : 0;
    if (has_waited && (start >= next_fetch || stage == EXITING) && owner == getpid()) {
        fetch(0);
        next_fetch = start + (rsinst_trace_now() - start) * FETCHING_SHARE;
    } else {
        rsinst_cuda_book_work(false);
    }
}

static void CUPTIAPI on_event(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)unused;
    int saved = errno;
    if (domain != CUPTI_CB_DOMAIN_RESOURCE)
        rsinst_cuda_on_call(domain, id, data, after_call);
    else if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED)
        watch();
    errno = saved;
}

bool rsinst_cuda_is_injected(void)
{
    const char *tool = rsinst_variable("CUDA_INJECTION64_PATH");
    return tool && strstr(tool, "/librsinst-cuda.so");
}

bool rsinst_cuda_is_due(void)
{
    if (!rsinst_measuring() || !rsinst_is_on(SETTING_CUDA, true))
        return false;
    bool *is_taken = rsinst_shared("cuda", sizeof *is_taken);
    if (!is_taken || !try_lock(is_taken))
        return false;
    const char *tool = rsinst_variable("CUDA_INJECTION64_PATH");
    if (tool && !rsinst_cuda_is_injected()) {
        WARN("CUDA is not measured: another tool, ", tool,
             ", goes first; unset CUDA_INJECTION64_PATH to measure with rsinst");
        return false;
    }
    return true;
}

void rsinst_cuda_start(struct cuda_paths paths)
{
    if (!rsinst_cuda_open_cupti())
        return;
    rsinst_cuda_paths = paths;
    CUptiResult result = rsinst_cupti.Subscribe(&subscriber, on_event, NULL);
    if (result != CUPTI_SUCCESS) {
        warn_of(result, "CUDA is not measured");
        return;
    }
    stage = SUBSCRIBED;
    rsinst_cupti.EnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE);
    rsinst_cupti.EnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
    rsinst_cupti.EnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
}

void rsinst_cuda_give_way(void)
{
    bool *is_taken = rsinst_shared("cuda", sizeof *is_taken);
    bool is_first = is_taken && try_lock(is_taken);
    unsigned last = atomic_exchange(&stage, IDLE);
    if (last >= WATCHING && owner == getpid()) {
        fetch(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        rsinst_cuda_ignore_work();
    }
    if (last >= SUBSCRIBED)
        rsinst_cupti.Unsubscribe(subscriber);
    if (is_first || last >= SUBSCRIBED)
        WARN("CUDA is not measured", is_first ? "" : " from here on",
             ": the program uses CUPTI itself, and goes first");
}
