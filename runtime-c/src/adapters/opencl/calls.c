/* The functions of OpenCL 3.0 that are only timed, each with its number of parameters. */
#include "adapters/opencl/interface.h"

#include "rsinst_system.h"

rsinst_any_function rsinst_opencl_next(struct rsinst_wrapped *function, const void *caller)
{
    static const char *const libraries[] = {"libOpenCL.so.1", "libOpenCL.so", NULL};
    /* A plug-in may bring its own library, in which the module's own calls must end too. */
    static const void *_Atomic latest_caller;
    if (UNLIKELY(!__atomic_load_n(&function->next, __ATOMIC_ACQUIRE))) {
        if (caller)
            latest_caller = caller;
        rsinst_find_next(function, libraries, latest_caller);
    }
    return function->next;
}

#define NAMES_1 a
#define NAMES_2 a, b
#define NAMES_3 a, b, c
#define NAMES_4 a, b, c, d
#define NAMES_5 a, b, c, d, e
#define NAMES_6 a, b, c, d, e, f
#define NAMES_7 a, b, c, d, e, f, g
#define NAMES_8 a, b, c, d, e, f, g, h
#define NAMES_9 a, b, c, d, e, f, g, h, i
#define NAMES_10 a, b, c, d, e, f, g, h, i, j

#define TIMED(name, count)                                                                                             \
    EXPORTED word name(WORDS(NAMES_##count))                                                                           \
    {                                                                                                                  \
        BEGIN_CALL(name);                                                                                              \
        return next(NAMES_##count);                                                                                    \
    }

EXPORTED int32_t clUnloadCompiler(void)
{
    BEGIN_CALL(clUnloadCompiler);
    return next();
}

TIMED(clBuildProgram, 6)
TIMED(clCloneKernel, 2)
TIMED(clCompileProgram, 9)
TIMED(clCreateBuffer, 5)
TIMED(clCreateBufferWithProperties, 6)
TIMED(clCreateContext, 6)
TIMED(clCreateContextFromType, 5)
TIMED(clCreateEventFromGLsyncKHR, 3)
TIMED(clCreateFromGLBuffer, 4)
TIMED(clCreateFromGLRenderbuffer, 4)
TIMED(clCreateFromGLTexture, 6)
TIMED(clCreateFromGLTexture2D, 6)
TIMED(clCreateFromGLTexture3D, 6)
TIMED(clCreateImage, 6)
TIMED(clCreateImage2D, 8)
TIMED(clCreateImage3D, 10)
TIMED(clCreateImageWithProperties, 7)
TIMED(clCreateKernel, 3)
TIMED(clCreateKernelsInProgram, 4)
TIMED(clCreatePipe, 6)
TIMED(clCreateProgramWithBinary, 7)
TIMED(clCreateProgramWithBuiltInKernels, 5)
TIMED(clCreateProgramWithIL, 4)
TIMED(clCreateProgramWithSource, 5)
TIMED(clCreateSampler, 5)
TIMED(clCreateSamplerWithProperties, 3)
TIMED(clCreateSubBuffer, 5)
TIMED(clCreateSubDevices, 5)
TIMED(clCreateUserEvent, 2)
TIMED(clEnqueueAcquireGLObjects, 6)
TIMED(clEnqueueBarrier, 1)
TIMED(clEnqueueBarrierWithWaitList, 4)
TIMED(clEnqueueMarker, 2)
TIMED(clEnqueueMarkerWithWaitList, 4)
TIMED(clEnqueueReleaseGLObjects, 6)
TIMED(clEnqueueSVMFree, 8)
TIMED(clEnqueueWaitForEvents, 3)
TIMED(clFlush, 1)
TIMED(clGetContextInfo, 5)
TIMED(clGetDeviceAndHostTimer, 3)
TIMED(clGetDeviceIDs, 5)
TIMED(clGetDeviceInfo, 5)
TIMED(clGetExtensionFunctionAddress, 1)
TIMED(clGetExtensionFunctionAddressForPlatform, 2)
TIMED(clGetGLContextInfoKHR, 5)
TIMED(clGetGLObjectInfo, 3)
TIMED(clGetGLTextureInfo, 5)
TIMED(clGetHostTimer, 2)
TIMED(clGetImageInfo, 5)
TIMED(clGetKernelArgInfo, 6)
TIMED(clGetKernelInfo, 5)
TIMED(clGetKernelSubGroupInfo, 8)
TIMED(clGetKernelWorkGroupInfo, 6)
TIMED(clGetMemObjectInfo, 5)
TIMED(clGetPipeInfo, 5)
TIMED(clGetPlatformIDs, 3)
TIMED(clGetPlatformInfo, 5)
TIMED(clGetProgramBuildInfo, 6)
TIMED(clGetProgramInfo, 5)
TIMED(clGetSamplerInfo, 5)
TIMED(clGetSupportedImageFormats, 6)
TIMED(clLinkProgram, 9)
TIMED(clReleaseContext, 1)
TIMED(clReleaseDevice, 1)
TIMED(clReleaseEvent, 1)
TIMED(clReleaseKernel, 1)
TIMED(clReleaseMemObject, 1)
TIMED(clReleaseProgram, 1)
TIMED(clReleaseSampler, 1)
TIMED(clRetainCommandQueue, 1)
TIMED(clRetainContext, 1)
TIMED(clRetainDevice, 1)
TIMED(clRetainEvent, 1)
TIMED(clRetainKernel, 1)
TIMED(clRetainMemObject, 1)
TIMED(clRetainProgram, 1)
TIMED(clRetainSampler, 1)
TIMED(clSVMAlloc, 4)
TIMED(clSVMFree, 2)
TIMED(clSetContextDestructorCallback, 3)
TIMED(clSetDefaultDeviceCommandQueue, 3)
TIMED(clSetEventCallback, 4)
TIMED(clSetKernelArg, 4)
TIMED(clSetKernelArgSVMPointer, 3)
TIMED(clSetKernelExecInfo, 4)
TIMED(clSetMemObjectDestructorCallback, 3)
TIMED(clSetProgramReleaseCallback, 3)
TIMED(clSetProgramSpecializationConstant, 4)
TIMED(clSetUserEventStatus, 2)
TIMED(clUnloadPlatformCompiler, 1)
