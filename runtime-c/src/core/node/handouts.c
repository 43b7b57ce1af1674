/* The keeper runs this, so it uses neither libc nor static data. */
#include "core/node/handouts.h"

#include "rsinst_system.h"
#include "rsinst_text.h"

static void remove_if_named(int folder, const char *name, void *start)
{
    if (rsinst_after(name, start))
        SYSTEM(unlinkat, folder, name, 0);
}

void rsinst_remove_handouts(void)
{
    char start[32];
    struct text text = TEXT_IN(start);
    APPEND(&text, "rsinst-handout-");
    rsinst_append_number(&text, (uint64_t)SYSTEM(geteuid), 10);
    APPEND(&text, "-");
    int folder = rsinst_open(AT_FDCWD, "/dev/shm", O_RDONLY | O_DIRECTORY);
    rsinst_each_entry(folder, remove_if_named, start);
    SYSTEM(close, folder);
}
