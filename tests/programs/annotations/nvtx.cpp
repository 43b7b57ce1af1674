// NVTX's classes, the program's own helpers, and a range that another thread ends.
#include <nvtx3/nvtx3.hpp>
#include <pthread.h>

static void begin_range(const char *name)
{
    char upper[16] = {};
    for (int i = 0; name[i]; i++)
        upper[i] = name[i] & ~32;
    nvtxRangePushA(upper);
}

struct Timer {
    explicit Timer(const char *name) { begin_range(name); }
    ~Timer() { nvtxRangePop(); }
};

static void pass_on(const char *name) { begin_range(name); }

static void fail()
{
    NVTX3_FUNC_RANGE();
    nvtx3::scoped_range range{"scoped"};
    Timer timer("own");
    throw 1;
}

static void *end(void *id)
{
    nvtxRangeEnd(*static_cast<nvtxRangeId_t *>(id));
    return nullptr;
}

int main()
{
    pass_on("outer");
    for (int i = 0; i < 4; i++)
        try { fail(); } catch (int) {}
    nvtxRangePop();
    for (int i = 0; i < 3; i++) {
        nvtxRangeId_t id = nvtxRangeStartA("handed over");
        pthread_t thread;
        pthread_create(&thread, nullptr, end, &id);
        pthread_join(thread, nullptr);
    }
    nvtxMarkA("afterwards");
}
