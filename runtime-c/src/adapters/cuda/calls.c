/* The program's calls of CUDA's runtime and driver. A call counts once, at the outermost of the two. */
#include <string.h>

#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>

#include "adapters/cuda/adapter.h"
#include "adapters/device/work.h"

enum { LONGEST_NAME = 96 };

struct function {
    rsinst_site site;
    bool launches;
    bool waits;
    bool only_asks;
};

struct cuda_paths rsinst_cuda_paths;

static struct function of_runtime[CUPTI_RUNTIME_TRACE_CBID_SIZE], of_driver[CUPTI_DRIVER_TRACE_CBID_SIZE];

static __thread struct {
    unsigned depth;
    struct rsinst_node *node;
    uint32_t correlation; /* the latest that was remembered */
} open_call;

static bool has_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts != NULL;
}

#define HAS_ANY(name, ...) has_any(name, (const char *const[]){__VA_ARGS__, NULL})

/* The headers add suffixes such as `_v2` and `_ptsz` to the name that the program wrote. */
static void describe(struct function *function, const char *given)
{
    char name[LONGEST_NAME] = "";
    given += strspn(given, "_");
    size_t length = strcspn(given, "_");
    memcpy(name, given, length < sizeof name ? length : sizeof name - 1);
    function->launches = HAS_ANY(name, "Launch", "Memcpy", "Memset");
    function->waits = HAS_ANY(name, "Synchronize", "Query", "Free", "Reset", "CtxDestroy", "CtxRelease") ||
                      (HAS_ANY(name, "Memcpy") && !HAS_ANY(name, "Async"));
    function->only_asks = HAS_ANY(name, "Query");
    __atomic_store_n(&function->site, rsinst_define("cuda", "wrapper", name, NULL, NULL, 0), __ATOMIC_RELEASE);
}

static struct function *function_of(CUpti_CallbackDomain domain, CUpti_CallbackId id, const char *name)
{
    bool is_of_runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    if (!name || id >= (is_of_runtime ? (size_t)CUPTI_RUNTIME_TRACE_CBID_SIZE : (size_t)CUPTI_DRIVER_TRACE_CBID_SIZE))
        return NULL;
    struct function *function = is_of_runtime ? &of_runtime[id] : &of_driver[id];
    if (!__atomic_load_n(&function->site, __ATOMIC_ACQUIRE))
        describe(function, name);
    return function->site ? function : NULL;
}

void rsinst_cuda_on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *data,
                         void (*after_call)(bool has_waited))
{
    struct function *function = function_of(domain, id, data->functionName);
    if (!function)
        return;
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (open_call.depth++ == 0)
            open_call.node = rsinst_cuda_paths.enter(&function->site);
        if (function->launches && data->correlationId != open_call.correlation) {
            open_call.correlation = data->correlationId;
            rsinst_cuda_remember((struct launch){open_call.node, rsinst_cuda_ledger(), data->correlationId});
        }
    } else if (open_call.depth > 0) { /* The adapter may have started inside this call. */
        /* What CUPTI calls meanwhile is not the program's, and its time is this call's. */
        if (open_call.depth == 1)
            after_call(function->waits);
        if (function->launches || (function->waits && !function->only_asks))
            rsinst_device_has_queued(!function->waits);
        if (--open_call.depth == 0 && open_call.node)
            rsinst_cuda_paths.exit(open_call.node);
    }
}
