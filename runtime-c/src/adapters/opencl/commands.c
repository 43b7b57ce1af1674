/* The calls that give a device work: kernels, which become regions of their own, and transfers, which book bytes. */
#include "adapters/library/named.h"
#include "adapters/opencl/pending.h"
#include "rsinst_trace.h"

enum { LONGEST_KERNEL_NAME = 4096 };

static rsinst_site to_device = RSINST_RECORD("metric", "uint64", "bytes_to_device", "bytes");
static rsinst_site from_device = RSINST_RECORD("metric", "uint64", "bytes_from_device", "bytes");
static rsinst_site copied = RSINST_RECORD("metric", "uint64", "bytes_copied", "bytes");
static rsinst_site mapped = RSINST_RECORD("metric", "uint64", "bytes_mapped", "bytes");

UNSEEN_QUERY(clGetImageInfo)
UNSEEN_QUERY(clGetKernelInfo)

/* Each of the next three returns the node that is to get the command's time on the device. */

static struct rsinst_node *moves(struct rsinst_node *call, rsinst_site *metric, uint64_t bytes)
{
    rsinst_add_uint64(call, metric, bytes);
    return call;
}

/* The visit only counts the launch; the host spends no time in it. */
static struct rsinst_node *runs_named(const char *name)
{
    rsinst_site site = rsinst_site_named("opencl", "kernel", name);
    struct rsinst_node *node = site ? link_with_rsinst_enter(&site) : NULL;
    if (node)
        link_with_rsinst_exit(node);
    return node;
}

static struct rsinst_node *runs(word kernel)
{
    char name[LONGEST_KERNEL_NAME];
    return runs_named(unseen_clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name) ? name : NULL);
}

static uint64_t volume(const size_t region[3])
{
    return (uint64_t)region[0] * region[1] * region[2];
}

static uint64_t pixels(word image, const size_t region[3])
{
    size_t element_size = 0;
    unseen_clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element_size, &element_size);
    return element_size * volume(region);
}

/* A command on its way into a queue. The module needs an event even where the program asks for none. */
struct launch {
    word *event;
    word own_event;
    uint64_t before;
};

static word *event_for(struct launch *launch, const struct rsinst_node *call, word *event)
{
    launch->before = rsinst_tracing() ? rsinst_trace_now() : 0;
    return launch->event = event || !call ? event : &launch->own_event;
}

static void watch(const struct launch *launch, word queue, struct rsinst_node *node)
{
    struct command command = {*launch->event, node, launch->before, launch->before ? rsinst_trace_now() : 0};
    rsinst_opencl_watch(queue, command, launch->event == &launch->own_event);
}

/* The parameters are those between the queue and the list of events to wait for. */
#define COMMAND(name, booking, ...)                                                                                    \
    EXPORTED int32_t name(WORDS(queue, __VA_ARGS__, wait_count, wait_list), word *event)                               \
    {                                                                                                                  \
        BEGIN_CALL(name);                                                                                              \
        struct launch launch;                                                                                          \
        int32_t status = next(queue, __VA_ARGS__, wait_count, wait_list, event_for(&launch, call, event));             \
        if (call && status == CL_SUCCESS)                                                                              \
            watch(&launch, queue, booking);                                                                            \
        return status;                                                                                                 \
    }

#define MAPPING(name, booking, ...)                                                                                    \
    EXPORTED void *name(WORDS(queue, __VA_ARGS__, wait_count, wait_list), word *event, int32_t *error)                 \
    {                                                                                                                  \
        BEGIN_CALL(name);                                                                                              \
        struct launch launch;                                                                                          \
        void *memory = next(queue, __VA_ARGS__, wait_count, wait_list, event_for(&launch, call, event), error);        \
        if (call && memory)                                                                                            \
            watch(&launch, queue, booking);                                                                            \
        return memory;                                                                                                 \
    }

#define BYTES(metric, bytes) moves(call, &(metric), (uintptr_t)(bytes))

COMMAND(clEnqueueNDRangeKernel, runs(kernel), kernel, dimensions, offsets, global_sizes, local_sizes)
COMMAND(clEnqueueTask, runs(kernel), kernel)
COMMAND(clEnqueueNativeKernel, runs_named("(native kernel)"), code, arguments, size, buffer_count, buffers, places)

COMMAND(clEnqueueWriteBuffer, BYTES(to_device, size), buffer, blocks, offset, size, from)
COMMAND(clEnqueueWriteBufferRect, BYTES(to_device, volume(region)), buffer, blocks, origin, host_origin, region,
        row_pitch, slice_pitch, host_row_pitch, host_slice_pitch, from)
COMMAND(clEnqueueWriteImage, BYTES(to_device, pixels(image, region)), image, blocks, origin, region, row_pitch,
        slice_pitch, from)

COMMAND(clEnqueueReadBuffer, BYTES(from_device, size), buffer, blocks, offset, size, to)
COMMAND(clEnqueueReadBufferRect, BYTES(from_device, volume(region)), buffer, blocks, origin, host_origin, region,
        row_pitch, slice_pitch, host_row_pitch, host_slice_pitch, to)
COMMAND(clEnqueueReadImage, BYTES(from_device, pixels(image, region)), image, blocks, origin, region, row_pitch,
        slice_pitch, to)

COMMAND(clEnqueueCopyBuffer, BYTES(copied, size), from, to, from_offset, to_offset, size)
COMMAND(clEnqueueCopyBufferRect, BYTES(copied, volume(region)), from, to, from_origin, to_origin, region,
        from_row_pitch, from_slice_pitch, to_row_pitch, to_slice_pitch)
COMMAND(clEnqueueCopyImage, BYTES(copied, pixels(from, region)), from, to, from_origin, to_origin, region)
COMMAND(clEnqueueCopyImageToBuffer, BYTES(copied, pixels(image, region)), image, buffer, origin, region, offset)
COMMAND(clEnqueueCopyBufferToImage, BYTES(copied, pixels(image, region)), buffer, image, offset, origin, region)
COMMAND(clEnqueueFillBuffer, BYTES(copied, size), buffer, pattern, pattern_size, offset, size)
COMMAND(clEnqueueFillImage, BYTES(copied, pixels(image, region)), image, colour, origin, region)
COMMAND(clEnqueueSVMMemcpy, BYTES(copied, size), blocks, to, from, size)
COMMAND(clEnqueueSVMMemFill, BYTES(copied, size), to, pattern, pattern_size, size)

MAPPING(clEnqueueMapBuffer, BYTES(mapped, size), buffer, blocks, flags, offset, size)
MAPPING(clEnqueueMapImage, BYTES(mapped, pixels(image, region)), image, blocks, flags, origin, region, row_pitch,
        slice_pitch)
COMMAND(clEnqueueSVMMap, BYTES(mapped, size), blocks, flags, address, size)

/* Only the driver knows how much these move. */
COMMAND(clEnqueueUnmapMemObject, call, buffer, address)
COMMAND(clEnqueueSVMUnmap, call, address)
COMMAND(clEnqueueMigrateMemObjects, call, count, buffers, flags)
COMMAND(clEnqueueSVMMigrateMem, call, count, addresses, sizes, flags)
