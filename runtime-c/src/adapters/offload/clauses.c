/* Works out what a construct has copied from its map clauses, by OpenMP's rules: an item goes to the device as it comes
 * to be present there, comes back as it ceases to be, and is copied in any case under `always` and `target update`. */
#include "adapters/library/wrappers.h"
#include "adapters/offload/offload.h"
#include "rsinst_text.h"

/* The bits of an item's type. */
enum { MAP_TO = 0x1, MAP_FROM = 0x2, MAP_ALWAYS = 0x4, MAP_POINTEE = 0x10, MAP_OWN_COPY = 0x80, MAP_VALUE = 0x100 };
#define MAP_STRIDED (INT64_C(1) << 44)

enum { DEFAULT_DEVICE = -1 };

static struct rsinst_wrapped is_present = {.symbol = "omp_target_is_present", .version = "VERS1.0"},
                             get_num_devices = {.symbol = "omp_get_num_devices", .version = "VERS1.0"},
                             get_default_device = {.symbol = "omp_get_default_device", .version = "VERSION"};

static bool has(struct rsinst_wrapped *function, const void *caller)
{
    static const char *const no_libraries[] = {NULL};
    return __atomic_load_n(&function->next, __ATOMIC_ACQUIRE) || rsinst_look_for_next(function, no_libraries, caller);
}

static bool may_move(const struct maps *maps, int32_t item)
{
    int64_t type = maps->types[item];
    return item < MOST_MAPS && maps->sizes[item] > 0 && type & (MAP_TO | MAP_FROM) &&
           !(type & (MAP_VALUE | MAP_STRIDED));
}

static bool is_on_device(const struct target_call *call, int32_t item)
{
    return ((int (*)(const void *, int))is_present.next)(call->maps.addresses[item], (int)call->device);
}

bool rsinst_target_note_presence(struct target_call *call)
{
    if (!call->caller || !has(&is_present, call->caller) || !has(&get_num_devices, call->caller) ||
        !has(&get_default_device, call->caller))
        return false;
    if (call->device == DEFAULT_DEVICE)
        call->device = ((int (*)(void))get_default_device.next)();
    if (call->device < 0 || call->device >= ((int (*)(void))get_num_devices.next)())
        return false;
    for (int32_t item = 0; item < call->maps.count && item < MOST_MAPS; item++) {
        uint64_t bit = may_move(&call->maps, item) && is_on_device(call, item);
        call->was_present[item / 64] = (item % 64 ? call->was_present[item / 64] : 0) | bit << item % 64;
    }
    return true;
}

/* The bytes that an item has moved in one direction. */
static uint64_t moved(const struct target_call *call, int32_t item, enum device_copy copy)
{
    const struct maps *maps = &call->maps;
    int64_t type = maps->types[item];
    if (!may_move(maps, item) || !(type & (copy == COPY_TO_DEVICE ? MAP_TO : MAP_FROM)))
        return 0;
    uint64_t size = (uint64_t)maps->sizes[item];
    bool was_present = call->was_present[item / 64] >> item % 64 & 1;
    if (type & MAP_OWN_COPY)
        return copy == COPY_TO_DEVICE ? size : 0;
    if (rsinst_offloading()->shares_memory)
        return 0;
    if (call->construct == TARGET_UPDATE)
        return was_present ? size : 0;
    if (copy == COPY_TO_DEVICE)
        return call->construct != TARGET_EXIT_DATA && (!was_present || type & MAP_ALWAYS) ? size : 0;
    bool was_mapped = call->construct == TARGET || (call->construct == TARGET_EXIT_DATA && was_present);
    return was_mapped && (type & MAP_ALWAYS || !is_on_device(call, item)) ? size : 0;
}

/* The device's copy of a pointer is made to point to the device's copy of its data. */
static bool has_attached(const struct target_call *call, int32_t item)
{
    bool maps_anew = (call->construct == TARGET || call->construct == TARGET_ENTER_DATA) &&
                     may_move(&call->maps, item) && !(call->was_present[item / 64] >> item % 64 & 1);
    return maps_anew && call->maps.types[item] & MAP_POINTEE && !rsinst_offloading()->shares_memory;
}

#define CONSEQUENCE                                                                                                    \
    "the bytes of OpenMP's copies are worked out from the map clauses, without mappers and strided sections, and a "   \
    "kernel's time includes the copies of its construct"

static void say_so(struct offloading *state)
{
#ifdef RSINST_SHARED
    /* It may have been loaded after the library had looked for tools. */
    bool has_given_way = false;
#else
    const char *choice = rsinst_variable("OMP_TOOL");
    bool has_given_way = !state->is_tool && !(choice && rsinst_glob_matches("disabled", choice, true));
#endif
    if (__atomic_exchange_n(&state->has_noted_clauses, true, __ATOMIC_RELAXED))
        return;
    if (has_given_way)
        WARN("another OMPT tool goes first, so " CONSEQUENCE);
    else
        rsinst_note("warning",
                    "OMPT does not report the devices' work, as it does from LLVM 17 on. So " CONSEQUENCE ".");
}

/* A construct without a kernel has its time shared among its copies, by their sizes. */
void rsinst_target_follow_clauses(const struct target_call *call, uint64_t end)
{
    say_so(rsinst_offloading());
    int device = (int)call->device;
    bool has_kernel = call->construct == TARGET;
    uint64_t left = 0, start = call->start;
    for (int32_t item = 0; !has_kernel && item < call->maps.count; item++)
        left += moved(call, item, COPY_TO_DEVICE) + moved(call, item, COPY_FROM_DEVICE);
    for (enum device_copy copy = COPY_TO_DEVICE; copy <= COPY_FROM_DEVICE; copy++) {
        for (int32_t item = 0; item < call->maps.count; item++) {
            uint64_t bytes = moved(call, item, copy), until = 0;
            if (bytes && bytes <= left && start <= end) {
                until = start + (end - start) / 1024 * (bytes * 1024 / left);
                left -= bytes;
            }
            if (bytes)
                rsinst_target_copy(device, copy, bytes, call->maps.addresses[item], start, until);
            if (copy == COPY_TO_DEVICE && has_attached(call, item))
                rsinst_target_copy(device, copy, sizeof(void *), NULL, 0, 0);
            start = until ? until : start;
        }
    }
    if (has_kernel)
        rsinst_target_kernel(device, start, end);
}
