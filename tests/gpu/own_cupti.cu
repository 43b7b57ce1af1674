// Uses CUPTI itself, after it has begun to use the GPU.
#include <cstdio>

#include <cupti.h>

__global__ void nothing()
{
}

int calls;

int main()
{
    nothing<<<1, 1>>>();
    cudaDeviceSynchronize();
    CUpti_SubscriberHandle subscriber;
    auto count = [](void *, CUpti_CallbackDomain, CUpti_CallbackId, const void *) { calls++; };
    CUptiResult result = cuptiSubscribe(&subscriber, count, nullptr);
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
                        CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020);
    cudaDeviceSynchronize();
    std::printf("%d %d\n", result, calls);
}
