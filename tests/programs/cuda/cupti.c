/* Makes activity records with the real headers. KERNEL_TYPE and COPY_TYPE are the structures that those document.
 * With REFUSAL in the environment it refuses them with that code, and with DROPPED it reports so many as dropped. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include "device.h"

union record {
    CUpti_Activity any;
    KERNEL_TYPE kernel;
    COPY_TYPE copy;
    CUpti_ActivityMemcpyPtoP4 peer;
    CUpti_ActivityMemset4 fill;
};

static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *buffer;
static size_t size, used;
static int has_unfinished;
static uint64_t busy_until[8];

static void on_call(int is_driver, unsigned id, const char *name, int is_exit, unsigned correlation)
{
    CUpti_CallbackData data = {is_exit ? CUPTI_API_EXIT : CUPTI_API_ENTER, name, .correlationId = correlation};
    subscriber(NULL, is_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API, id, &data);
}

static void on_context(void)
{
    subscriber(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &(CUpti_ResourceData){0});
}

static void *deliver(void *unused)
{
    complete(NULL, 0, buffer, size, used);
    buffer = NULL;
    used = has_unfinished = 0;
    return unused;
}

static void deliver_on_own_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, deliver, NULL);
    pthread_join(thread, NULL);
}

static void on_work(struct work work, unsigned correlation)
{
    static const int directions[] = {CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                                     CUPTI_ACTIVITY_MEMCPY_KIND_DTOD};
    pthread_mutex_lock(&mutex);
    if (buffer && used + sizeof(union record) > size)
        deliver_on_own_thread();
    if (!buffer)
        request(&buffer, &size, &(size_t){0});
    uint64_t start;
    cuptiGetTimestamp(&start);
    start = start > busy_until[work.stream] ? start : busy_until[work.stream];
    uint64_t end = busy_until[work.stream] = start + work.nanoseconds;
    if (!work.nanoseconds)
        start = end = 0, has_unfinished = 1;
#define COMMON .start = start, .end = end, .contextId = 1, .streamId = 7 + work.stream, .correlationId = correlation
    union record *record = (union record *)(buffer + used);
    if (work.what == KERNEL)
        record->kernel = (KERNEL_TYPE){CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, COMMON, .name = work.name};
    else if (work.what == FILL)
        record->fill = (CUpti_ActivityMemset4){CUPTI_ACTIVITY_KIND_MEMSET, COMMON, .bytes = work.bytes};
    else if (work.what == TO_PEER)
        record->peer = (CUpti_ActivityMemcpyPtoP4){CUPTI_ACTIVITY_KIND_MEMCPY2, COMMON, .bytes = work.bytes};
    else
        record->copy = (COPY_TYPE){CUPTI_ACTIVITY_KIND_MEMCPY, directions[work.what], COMMON, .bytes = work.bytes};
    used += sizeof *record;
    pthread_mutex_unlock(&mutex);
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    pthread_mutex_lock(&mutex);
    if (buffer && (!has_unfinished || flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED))
        deliver(NULL);
    pthread_mutex_unlock(&mutex);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *records, size_t length, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union record) : records;
    *record = (CUpti_Activity *)next;
    return next < records + length ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    static int has_told;
    *dropped = getenv("DROPPED") && !has_told++ ? atoi(getenv("DROPPED")) : 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc a, CUpti_BuffersCallbackCompleteFunc b)
{
    request = a;
    complete = b;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    tool.work = on_work;
    return getenv("REFUSAL") ? atoi(getenv("REFUSAL")) : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    tool.work = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (subscriber)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t is_on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain)
{
    tool.call = on_call;
    tool.context = on_context;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    subscriber = NULL;
    tool.call = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *nanoseconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *nanoseconds = now.tv_sec * 1000000000ull + now.tv_nsec;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = "CUPTI_ERROR";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = CUPTI_API_VERSION + (getenv("OTHER_VERSION") != NULL);
    return CUPTI_SUCCESS;
}
