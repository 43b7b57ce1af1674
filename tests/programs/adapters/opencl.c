/* Runs kernels on three queues, of which one has profiling. Prints what must not change, and to standard error the
 * seconds that `heavy` took by the program's own events. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>

enum { COUNT = 1024 };

static const char *source =
    "kernel void heavy(global float *v) { for (int i = 0; i < 2000; i++) v[get_global_id(0)] += 1; }\n"
    "kernel void light(global float *v) { v[get_global_id(0)] *= 2; }\n";

static cl_mem buffer;
static const size_t work = COUNT;

__attribute__((noinline)) double run_heavy(cl_command_queue queue, cl_kernel kernel)
{
    cl_event event;
    cl_ulong start, end;
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work, NULL, 0, NULL, &event);
    clWaitForEvents(1, &event);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    clReleaseEvent(event);
    return (end - start) / 1e9;
}

__attribute__((noinline)) void run_light(cl_command_queue queue, cl_kernel kernel)
{
    for (int round = 0; round < 3; round++)
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work, NULL, 0, NULL, NULL);
    clFinish(queue);
    __asm__ volatile("");
}

static void describe(cl_command_queue queue)
{
    cl_ulong flags = 99, list[8] = {0}, stamp;
    size_t size = 99;
    cl_event event;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    int status = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
    printf("flags %lu, list %d %zu %lx %lx\n", flags, status, size, list[0], list[1]);
    clEnqueueMarkerWithWaitList(queue, 0, NULL, &event);
    clWaitForEvents(1, &event);
    printf("profiling %d\n", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp, NULL));
    clReleaseEvent(event);
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int error;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_command_queue timed = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL),
                     plain = clCreateCommandQueueWithProperties(context, device, NULL, NULL),
                     loose = clCreateCommandQueueWithProperties(context, device, unordered, NULL);
    clCreateCommandQueue(context, device, 1 << 20, &error);
    printf("bad queue %d\n", error);
    describe(timed), describe(plain), describe(loose);

    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel heavy = clCreateKernel(program, "heavy", NULL), light = clCreateKernel(program, "light", NULL);
    static float values[COUNT];
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
    printf("no arguments %d\n", clEnqueueNDRangeKernel(plain, light, 1, NULL, &work, NULL, 0, NULL, NULL));
    clSetKernelArg(heavy, 0, sizeof buffer, &buffer);
    clSetKernelArg(light, 0, sizeof buffer, &buffer);

    clEnqueueWriteBuffer(plain, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    printf("too long %d\n", clEnqueueWriteBuffer(plain, buffer, CL_TRUE, 4, sizeof values, values, 0, NULL, NULL));
    double seconds = 0;
    for (int round = 0; round < 5; round++)
        seconds += run_heavy(timed, heavy);
    run_light(plain, light);

    size_t origin[3] = {0}, region[] = {16, 4, 2};
    clEnqueueCopyBuffer(loose, buffer, buffer, 0, 2048, 100, 0, NULL, NULL);
    clFinish(loose);
    clEnqueueReadBufferRect(plain, buffer, CL_TRUE, origin, origin, region, 64, 256, 0, 0, values, 0, NULL, NULL);
    clEnqueueReadBuffer(plain, buffer, CL_TRUE, 0, 2048, values, 0, NULL, NULL);
    float *mapped = clEnqueueMapBuffer(plain, buffer, CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, NULL, &error);
    printf("%g %g %d\n", values[7], mapped[1], error);
    clEnqueueUnmapMemObject(plain, buffer, mapped, 0, NULL, NULL);
    clFinish(plain);
    fprintf(stderr, "%.9f\n", seconds);
}
