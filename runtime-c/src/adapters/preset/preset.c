/* Carries the settings of `rsinst preload`, so that the value of LD_PRELOAD says it all. */
#include "rsinst_adapter.h"
#include "rsinst_text.h"

/* `rsinst preload` finds this text in its copy of the library, and writes "NAME=VALUE" strings over it. */
__attribute__((visibility("default"))) char rsinst_presets[16 * 1024] = "\0rsinst presets go here";

__attribute__((constructor(102))) static void note_presets(void)
{
    for (const char *entry = rsinst_presets; *entry && rsinst_measuring(); entry += rsinst_length(entry) + 1)
        rsinst_note("setting", entry);
}
