/* Serves the instance of NVTX in NVIDIA's shared library, which finds its tool only through the environment. It is made
 * to look while the environment names this module, and the program never sees that. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <unistd.h>

#include "adapters/nvtx/injection.h"
#include "rsinst_text.h"

/* The link asks for this. */
__attribute__((visibility("hidden"))) const char rsinst_nvtx_library = 0;

static bool *is_served;

__attribute__((visibility("default"))) int InitializeInjectionNvtx2(nvtx_exports *exports)
{
    if (is_served)
        *is_served = true;
    return rsinst_nvtx_attach(exports);
}

/* A name under which dlopen gives this module. An executable's own is empty, which the library of CUDA 11 does not
 * take; so the link gives it another, unless the linker is gold. */
static const char *own_name(void)
{
    static const char given[] = "rsinst-nvtx-program";
    Dl_info symbol;
    struct link_map *module = NULL;
    if (dladdr1(&rsinst_nvtx_library, &symbol, (void **)&module, RTLD_DL_LINKMAP) && *module->l_name)
        return module->l_name;
    return dlopen(given, RTLD_LAZY | RTLD_NOLOAD) ? given : "";
}

/* It is never freed, since another thread may be reading it. */
static char **environment_with(const char *name, const char *value)
{
    size_t count = 0, size = rsinst_length(name) + rsinst_length(value) + 2;
    while (environ && environ[count])
        count++;
    char **entries = rsinst_allocate((count + 2) * sizeof *entries + size);
    if (!entries)
        return environ;
    struct text entry = rsinst_text((char *)(entries + count + 2), size);
    APPEND(&entry, name, "=", value);
    entries[0] = entry.start;
    rsinst_copy(entries + 1, environ, count * sizeof *entries);
    return entries;
}

static void make_it_look(void)
{
    /* Not every release has nvtxInitialize, and this call does nothing else. */
    void (*destroy_domain)(void *);
    *(void **)&destroy_domain = dlsym(RTLD_DEFAULT, "nvtxDomainDestroy");
    if (!destroy_domain || rsinst_nvtx_has_named_tool())
        return;
    char **programs = environ;
    environ = environment_with(NVTX_VARIABLE, own_name());
    destroy_domain(NULL);
    environ = programs;
    if (!*is_served)
        WARN("NVTX ranges are not measured: NVIDIA's library did not take rsinst as its tool; start the program with "
             "`rsinst run -e NVTX`");
}

__attribute__((constructor(102))) static void offer(void)
{
    int saved = errno;
    is_served = rsinst_measuring() ? rsinst_shared("nvtx library", sizeof *is_served) : NULL;
    if (is_served && !*is_served)
        make_it_look();
    (void)dlerror();
    errno = saved;
}
