/* Each form of NVTX's ranges and marks. It prints what a push and a pop return. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

static nvtxEventAttributes_t saying(nvtxMessageType_t type, const void *message)
{
    nvtxEventAttributes_t attributes = {0};
    attributes.version = NVTX_VERSION;
    attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    attributes.messageType = type;
    attributes.message.ascii = (const char *)message;
    return attributes;
}

int main(void)
{
    nvtxDomainHandle_t io = nvtxDomainCreateA("io");
    nvtxStringHandle_t registered = nvtxDomainRegisterStringA(io, "write");
    nvtxEventAttributes_t write = saying(NVTX_MESSAGE_TYPE_REGISTERED, registered);
    nvtxEventAttributes_t flush = saying(NVTX_MESSAGE_TYPE_ASCII, "flush");
    nvtxEventAttributes_t silent = saying(NVTX_MESSAGE_UNKNOWN, NULL);
    nvtxNameOsThreadA(1, "ignored");
    printf("%d\n", nvtxRangePushA("all"));
    for (int i = 0; i < 6; i++) {
        char name[16];
        snprintf(name, sizeof name, "step %d", i % 2);
        nvtxRangePushA(name);
        nvtxRangePushW(L"wide \u00e9\u20ac");
        nvtxMarkA("mark");
        nvtxRangePop();
        nvtxRangePop();
    }
    for (int i = 0; i < 3; i++) {
        /* Ranges of two domains, and ranges with ids, may overlap. */
        nvtxRangePushA("compute");
        nvtxDomainRangePushEx(io, &write);
        nvtxRangePop();
        nvtxDomainMarkEx(io, &flush);
        nvtxDomainRangePop(io);

        nvtxRangeId_t first = nvtxRangeStartA("first"), second = nvtxDomainRangeStartEx(io, &flush);
        nvtxRangeEnd(first);
        nvtxDomainRangeEnd(io, second);
    }
    nvtxRangePushEx(&silent);
    nvtxRangePop();
    printf("%d\n", nvtxRangePop());
    nvtxDomainDestroy(io);
    return 0;
}
