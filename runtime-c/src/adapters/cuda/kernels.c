/* The sites of kernels, by name. Those of templates run to thousands of letters, and differ only at their ends. */
#include <string.h>

#include "adapters/cuda/adapter.h"

enum { BUCKET_BITS = 12 };

struct kernel {
    struct kernel *next;
    rsinst_site site;
    char name[];
};

static struct kernel *buckets[1 << BUCKET_BITS];

static size_t bucket_of(const char *name, size_t length)
{
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, name + at, length - at < sizeof word ? length - at : sizeof word);
        hash = ((hash >> 29) ^ hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash >> (64 - BUCKET_BITS);
}

rsinst_site *rsinst_cuda_kernel_site(const char *name)
{
    name = name && *name ? name : "(unnamed)";
    size_t length = strlen(name);
    struct kernel **link = &buckets[bucket_of(name, length)];
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    if (!*link && (*link = rsinst_allocate(sizeof **link + length + 1))) {
        memcpy((*link)->name, name, length + 1);
        (*link)->site = rsinst_define_whole("cuda", "kernel", name);
    }
    return *link && (*link)->site ? &(*link)->site : NULL;
}
