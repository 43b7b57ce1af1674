/* Turns profiling on in every queue, hides that from the program, and collects times where the program waits. */
#include "adapters/opencl/pending.h"
#include "rsinst_text.h"

UNSEEN_QUERY(clGetEventInfo)

static bool lacks_profiling(uint64_t flags)
{
    return !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

static word noted(word queue, const struct disguise *disguise)
{
    if (queue)
        rsinst_opencl_created(queue, disguise);
    return queue;
}

/* After a refusal the program's own request is made, so that the error is the one that it would have got. */
EXPORTED word clCreateCommandQueue(word context, word device, uint64_t flags, int32_t *error)
{
    BEGIN_CALL(clCreateCommandQueue);
    word queue = NULL;
    if (rsinst_measuring() && lacks_profiling(flags))
        queue = next(context, device, flags | CL_QUEUE_PROFILING_ENABLE, error);
    struct disguise disguise = {.is_worn = queue != NULL};
    return noted(queue ? queue : next(context, device, flags, error), &disguise);
}

/* Copies a list of keys and values to the disguise, and to `changed` with profiling on. False if it must stay as is. */
static bool add_profiling(const uint64_t *list, struct disguise *disguise, uint64_t *changed)
{
    size_t count = 0;
    uint64_t *flags = NULL;
    for (; list && list[count]; count += 2) {
        if (count + 5 > LONGEST_PROPERTY_LIST)
            return false;
        changed[count] = disguise->properties[count] = list[count];
        changed[count + 1] = disguise->properties[count + 1] = list[count + 1];
        flags = list[count] == CL_QUEUE_PROPERTIES ? &changed[count + 1] : flags;
    }
    disguise->property_count = list ? count + 1 : 0;
    if (!flags) {
        changed[count] = CL_QUEUE_PROPERTIES;
        flags = &changed[count + 1];
    }
    bool is_needed = lacks_profiling(*flags);
    *flags |= CL_QUEUE_PROFILING_ENABLE;
    return is_needed;
}

EXPORTED word clCreateCommandQueueWithProperties(word context, word device, const uint64_t *list, int32_t *error)
{
    BEGIN_CALL(clCreateCommandQueueWithProperties);
    struct disguise disguise = {0};
    uint64_t changed[LONGEST_PROPERTY_LIST] = {0};
    word queue = NULL;
    if (rsinst_measuring() && add_profiling(list, &disguise, changed))
        queue = next(context, device, changed, error);
    disguise.is_worn = queue != NULL;
    return noted(queue ? queue : next(context, device, list, error), &disguise);
}

EXPORTED int32_t clSetCommandQueueProperty(word queue, uint64_t flags, uint32_t is_on, uint64_t *old_flags)
{
    BEGIN_CALL(clSetCommandQueueProperty);
    int32_t status = next(queue, flags, is_on, old_flags);
    struct disguise *disguise = status == CL_SUCCESS ? rsinst_opencl_disguise_of(queue) : NULL;
    if (disguise && old_flags)
        *old_flags &= ~(uint64_t)CL_QUEUE_PROFILING_ENABLE;
    if (disguise && flags & CL_QUEUE_PROFILING_ENABLE)
        disguise->is_worn = false;
    return status;
}

static int32_t give_properties(const struct disguise *disguise, size_t room, void *value, size_t *size)
{
    size_t needed = disguise->property_count * sizeof *disguise->properties;
    if (value && room < needed)
        return CL_INVALID_VALUE;
    if (value)
        rsinst_copy(value, disguise->properties, needed);
    if (size)
        *size = needed;
    return CL_SUCCESS;
}

EXPORTED int32_t clGetCommandQueueInfo(word queue, uint32_t name, size_t room, void *value, size_t *size)
{
    BEGIN_CALL(clGetCommandQueueInfo);
    const struct disguise *disguise = rsinst_opencl_disguise_of(queue);
    if (disguise && name == CL_QUEUE_PROPERTIES_ARRAY) {
        /* A driver from before OpenCL 3.0 refuses the question. */
        size_t unused;
        int32_t status = next(queue, name, 0, NULL, &unused);
        return status == CL_SUCCESS ? give_properties(disguise, room, value, size) : status;
    }
    int32_t status = next(queue, name, room, value, size);
    if (disguise && name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value)
        *(uint64_t *)value &= ~(uint64_t)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

EXPORTED int32_t clGetEventProfilingInfo(word event, uint32_t name, size_t room, void *value, size_t *size)
{
    BEGIN_CALL(clGetEventProfilingInfo);
    word queue = NULL;
    if (unseen_clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue) && rsinst_opencl_disguise_of(queue))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return next(event, name, room, value, size);
}

/* A program that polls waits nowhere else. */
EXPORTED int32_t clGetEventInfo(word event, uint32_t name, size_t room, void *value, size_t *size)
{
    BEGIN_CALL(clGetEventInfo);
    int32_t status = next(event, name, room, value, size);
    rsinst_opencl_collect(NULL);
    return status;
}

EXPORTED int32_t clWaitForEvents(uint32_t count, const word *events)
{
    BEGIN_CALL(clWaitForEvents);
    int32_t status = next(count, events);
    rsinst_opencl_collect(NULL);
    return status;
}

EXPORTED int32_t clFinish(word queue)
{
    BEGIN_CALL(clFinish);
    int32_t status = next(queue);
    rsinst_opencl_collect(queue);
    return status;
}

EXPORTED int32_t clReleaseCommandQueue(word queue)
{
    BEGIN_CALL(clReleaseCommandQueue);
    int32_t status = next(queue);
    rsinst_opencl_collect(queue);
    return status;
}
