/* The kernels and copies that hang below the constructs. */
#include "adapters/offload/offload.h"

static struct device_account book(rsinst_site *site, int device, uint64_t start, uint64_t end)
{
    struct offloading *state = rsinst_offloading();
    bool is_host = state->has_host_code && !state->has_other_code;
    if (!is_host && rsinst_device_driver_is_watched())
        return (struct device_account){0};
    struct device_account account = rsinst_device_visit(site);
    if (is_host && end)
        rsinst_device_ran_here(account, device, start, end);
    else if (!is_host && !__atomic_exchange_n(&state->has_noted_times, true, __ATOMIC_RELAXED))
        rsinst_note("warning",
                    "OpenMP's kernels and copies have no device time, since its library does not report "
                    "any. On NVIDIA's GPUs, CUDA's adapter measures it; AMD's and Intel's are not supported.");
    return account;
}

void rsinst_target_kernel(int device, uint64_t start, uint64_t end)
{
    static rsinst_site site = RSINST_RECORD("offload", "kernel", "omp%20kernel", "");
    book(&site, device, start, end);
}

void rsinst_target_copy(int device, enum device_copy copy, uint64_t bytes, const void *host, uint64_t start,
                        uint64_t end)
{
    static rsinst_site sites[] = COPY_SITES("offload");
    rsinst_device_bytes(book(&sites[copy], device, start, end), copy, bytes, host);
}
