/* The one object that is always linked: it starts and ends this module's copy of the runtime. */
#include "core/build.h"
#include "core/ending.h"

/* The linker defines these around the section that the wrapper adds to each object. */
extern const char __start_rsinst_builds[] __attribute__((weak, visibility("hidden")));
extern const char __stop_rsinst_builds[] __attribute__((weak, visibility("hidden")));

/* The section must exist for those symbols to be this module's own. */
__attribute__((used, section("rsinst_builds"))) static const char no_builds[] = "\n";

const char *rsinst_module_builds(size_t *size)
{
    *size = (uintptr_t)__stop_rsinst_builds - (uintptr_t)__start_rsinst_builds;
    return __start_rsinst_builds;
}

/* 101 is the first priority that programs may use: its constructors run first, and its destructors last. */
__attribute__((constructor(101))) static void start(void)
{
    rsinst_attach();
    rsinst_note_build();
}

__attribute__((destructor(101))) static void finish(void)
{
    rsinst_await_exit();
    rsinst_detach();
}
