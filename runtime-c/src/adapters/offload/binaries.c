/* What the program's executable and libraries have registered for devices: the names of their kernels, and whether
 * their code is for the host's own processor. */
#include <link.h>

#include "adapters/offload/offload.h"
#include "rsinst_text.h"

struct device_image {
    const unsigned char *start, *end;
    const void *entries, *end_of_entries;
};

struct binary {
    int32_t image_count;
    const struct device_image *images;
    /* Their layout has changed between versions, but in each a symbol's name follows its address. */
    const void *const *entries, *const *end_of_entries;
};

extern const ElfW(Ehdr) __ehdr_start
    __attribute__((weak, visibility("hidden"))); // NOLINT(bugprone-reserved-identifier)

/* Some versions put a header of their own before the file. Bitcode is never for the host. */
static bool is_for_host(const struct device_image *image)
{
    enum { LONGEST_HEADER = 1024 };
    size_t size = (size_t)(image->end - image->start);
    for (size_t at = 0; &__ehdr_start && at < LONGEST_HEADER && at + sizeof(ElfW(Ehdr)) <= size; at++) {
        if (rsinst_after((const char *)image->start + at, ELFMAG)) {
            ElfW(Ehdr) header;
            rsinst_copy(&header, image->start + at, sizeof header);
            return header.e_machine == __ehdr_start.e_machine;
        }
    }
    return false;
}

static bool replace(struct offloading *state, const struct binary *old, const struct binary *new)
{
    for (size_t i = 0; i < MOST_BINARIES; i++) {
        const struct binary *expected = old;
        if (__atomic_compare_exchange_n(&state->binaries[i], &expected, new, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return true;
    }
    return false;
}

struct rsinst_node *rsinst_target_register(const struct binary *binary)
{
    static rsinst_site site = RSINST_RECORD("offload", "wrapper", "%28start%20of%20offloading%29", "");
    struct offloading *state = rsinst_offloading();
    /* Both a linked wrapper and a preloaded one may see it. */
    if (!state || replace(state, binary, binary))
        return NULL;
    for (int32_t i = 0; i < binary->image_count; i++)
        *(is_for_host(&binary->images[i]) ? &state->has_host_code : &state->has_other_code) = true;
    replace(state, NULL, binary);
    return link_with_rsinst_enter(&site);
}

void rsinst_target_unregister(const struct binary *binary)
{
    struct offloading *state = rsinst_offloading();
    if (state)
        replace(state, binary, NULL);
}

void rsinst_target_require(int64_t flags)
{
    enum { UNIFIED_SHARED_MEMORY = 8 };
    struct offloading *state = flags & UNIFIED_SHARED_MEMORY ? rsinst_offloading() : NULL;
    if (state)
        state->shares_memory = true;
}

const char *rsinst_target_kernel_symbol(const void *kernel)
{
    struct offloading *state = rsinst_offloading();
    for (size_t i = 0; i < MOST_BINARIES; i++) {
        const struct binary *binary = __atomic_load_n(&state->binaries[i], __ATOMIC_ACQUIRE);
        for (const void *const *word = binary ? binary->entries : NULL; word && word + 1 < binary->end_of_entries;
             word++)
            if (word[0] == kernel)
                return word[1];
    }
    return NULL;
}
