// TAU's less common macros.
#include <Profile/Profiler.h>
#include <stdio.h>

TAU_GLOBAL_TIMER_EXTERNAL(shared)
TAU_GLOBAL_TIMER(shared, "global timer", "", TAU_USER1)
TAU_GLOBAL_PHASE(shared, "global phase", "", TAU_GROUP_3)

struct Particle {
    void move()
    {
        TAU_MAPPING_OBJECT(timer)
        TAU_MAPPING_LINK(timer, (TauGroup_t)this);
        TAU_MAPPING_PROFILE(timer);
        TAU_PROFILE("move", TAU_CT(*this), TAU_GET_PROFILE_GROUP("particles"));
    }
};

int main()
{
    TAU_PROFILE("all", "int ()", TAU_DEFAULT);
    TAU_REGISTER_FORK(1, TAU_EXCLUDE_PARENT_DATA);
    TAU_TRACK_MEMORY_HERE();
    TAU_DISABLE_GROUP_NAME("particles");
    Particle named, nameless;
    TAU_MAPPING_CREATE("the named particle", "", (TauGroup_t)&named, "TAU_USER", 0);
    named.move();
    nameless.move();
    void *handle = 0;
    TAU_PROFILER_CREATE(handle, "handle", "", TAU_USER);
    int sum = 0;
    for (long i = 0; i < 2; i++) {
        TAU_DYNAMIC_TIMER_START("sweep");
        TAU_GLOBAL_PHASE_START(shared);
        TAU_GLOBAL_TIMER_START(shared);
        TAU_PROFILE_PARAM1L(8L, "cells");
        if (i == 1)
            TAU_TRIGGER_CONTEXT_EVENT("size", 7);
        else
            TAU_TRIGGER_EVENT("size", 1);
        TAU_GLOBAL_TIMER_STOP();
        TAU_GLOBAL_PHASE_STOP(shared);
        TAU_DYNAMIC_TIMER_STOP("sweep");
        TAU_PROFILER_START(handle);
        TAU_MAPPING(sum += 2, TAU_USER);
        TAU_PROFILER_STOP(handle);
    }
    TAU_METADATA_INTEGER(cells, 64);
    TAU_STRUCTURED_METADATA("cells", cells);
    const char **names = 0;
    int count = 0;
    TAU_GET_FUNC_NAMES(names, count);
    return sum != 4 || count != 0 || names || (handle && !sum);
}
