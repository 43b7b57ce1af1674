/* An OpenCL solver. The argument plants a fault: `idle` or `transfers`. With `streams`, fresh data flows through the
 * device. In any case `overlapped` runs beside the kernel, and `boundaries` after it. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *source = "kernel void relax(global float *a, int n) { while (n--) a[0] = a[0] * 0.5f + 1; }";
static cl_command_queue queue;
static cl_kernel kernel;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

#define SPIN(milliseconds)                                                                                             \
    for (double end = now() + (milliseconds); now() < end;)                                                            \
        for (volatile int i = 0; i < 50000; i++)

__attribute__((noinline)) static void overlapped(cl_event launch)
{
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE;) {
        SPIN(1);
        clGetEventInfo(launch, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    }
}

__attribute__((noinline)) static void boundaries(void)
{
    SPIN(40);
}

static cl_event launch(int rounds)
{
    cl_event event;
    clSetKernelArg(kernel, 1, sizeof rounds, &rounds);
    clEnqueueTask(queue, kernel, 0, NULL, &event);
    clFlush(queue);
    return event;
}

int main(int count, char **words)
{
    enum { SIZE = 8 << 20, STEPS = 10 };
    const char *fault = count > 1 ? words[1] : "";
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    kernel = clCreateKernel(program, "relax", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, SIZE, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    char *data = calloc(STEPS, SIZE);
    launch(0);
    clFinish(queue);

    int streams = !strcmp(fault, "streams");
    if (streams || !strcmp(fault, "transfers")) {
        for (int step = 0; step < (streams ? STEPS : 300); step++) {
            char *part = data + (streams ? step * SIZE : 0);
            clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, SIZE, part, 0, NULL, NULL);
            launch(1);
            clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, SIZE, part, 0, NULL, NULL);
        }
        return 0;
    }
    for (int step = 0; step < STEPS; step++) {
        overlapped(launch(10000000));
        clFinish(queue);
        if (!strcmp(fault, "idle"))
            boundaries();
    }
    return 0;
}
