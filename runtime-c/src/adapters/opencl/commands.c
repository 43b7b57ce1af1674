/* The calls that give a device work: kernels, which become regions of their own, and transfers, which book bytes. */
#include "adapters/device/work.h"
#include "adapters/library/named.h"
#include "adapters/opencl/pending.h"
#include "rsinst_trace.h"

enum { LONGEST_KERNEL_NAME = 4096 };

UNSEEN_QUERY(clGetImageInfo)
UNSEEN_QUERY(clGetKernelInfo)

/* Each of the next three returns the node that is to get the command's time on the device. */

static struct rsinst_node *moves(struct rsinst_node *call, enum device_copy copy, uint64_t bytes, const void *host)
{
    rsinst_device_bytes((struct device_account){call, NULL}, copy, bytes, host);
    return call;
}

static struct rsinst_node *runs_named(const char *name)
{
    rsinst_site site = rsinst_site_named("opencl", "kernel", name);
    return rsinst_device_visit(&site).node;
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

#define WRITES(bytes) moves(call, COPY_TO_DEVICE, (uintptr_t)(bytes), from)
#define READS(bytes) moves(call, COPY_FROM_DEVICE, (uintptr_t)(bytes), to)
#define COPIES(bytes) moves(call, COPY_WITHIN_DEVICE, (uintptr_t)(bytes), NULL)
#define MAPS(bytes) moves(call, COPY_MAPPING, (uintptr_t)(bytes), NULL)

COMMAND(clEnqueueNDRangeKernel, runs(kernel), kernel, dimensions, offsets, global_sizes, local_sizes)
COMMAND(clEnqueueTask, runs(kernel), kernel)
COMMAND(clEnqueueNativeKernel, runs_named("(native kernel)"), code, arguments, size, buffer_count, buffers, places)

COMMAND(clEnqueueWriteBuffer, WRITES(size), buffer, blocks, offset, size, from)
COMMAND(clEnqueueWriteBufferRect, WRITES(volume(region)), buffer, blocks, origin, host_origin, region, row_pitch,
        slice_pitch, host_row_pitch, host_slice_pitch, from)
COMMAND(clEnqueueWriteImage, WRITES(pixels(image, region)), image, blocks, origin, region, row_pitch, slice_pitch, from)

COMMAND(clEnqueueReadBuffer, READS(size), buffer, blocks, offset, size, to)
COMMAND(clEnqueueReadBufferRect, READS(volume(region)), buffer, blocks, origin, host_origin, region, row_pitch,
        slice_pitch, host_row_pitch, host_slice_pitch, to)
COMMAND(clEnqueueReadImage, READS(pixels(image, region)), image, blocks, origin, region, row_pitch, slice_pitch, to)

COMMAND(clEnqueueCopyBuffer, COPIES(size), from, to, from_offset, to_offset, size)
COMMAND(clEnqueueCopyBufferRect, COPIES(volume(region)), from, to, from_origin, to_origin, region, from_row_pitch,
        from_slice_pitch, to_row_pitch, to_slice_pitch)
COMMAND(clEnqueueCopyImage, COPIES(pixels(from, region)), from, to, from_origin, to_origin, region)
COMMAND(clEnqueueCopyImageToBuffer, COPIES(pixels(image, region)), image, buffer, origin, region, offset)
COMMAND(clEnqueueCopyBufferToImage, COPIES(pixels(image, region)), buffer, image, offset, origin, region)
COMMAND(clEnqueueFillBuffer, COPIES(size), buffer, pattern, pattern_size, offset, size)
COMMAND(clEnqueueFillImage, COPIES(pixels(image, region)), image, colour, origin, region)
COMMAND(clEnqueueSVMMemcpy, COPIES(size), blocks, to, from, size)
COMMAND(clEnqueueSVMMemFill, COPIES(size), to, pattern, pattern_size, size)

MAPPING(clEnqueueMapBuffer, MAPS(size), buffer, blocks, flags, offset, size)
MAPPING(clEnqueueMapImage, MAPS(pixels(image, region)), image, blocks, flags, origin, region, row_pitch, slice_pitch)
COMMAND(clEnqueueSVMMap, MAPS(size), blocks, flags, address, size)

/* Only the driver knows how much these move. */
COMMAND(clEnqueueUnmapMemObject, call, buffer, address)
COMMAND(clEnqueueSVMUnmap, call, address)
COMMAND(clEnqueueMigrateMemObjects, call, count, buffers, flags)
COMMAND(clEnqueueSVMMigrateMem, call, count, addresses, sizes, flags)
