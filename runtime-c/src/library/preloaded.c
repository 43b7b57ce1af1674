/* Finds the definition that a program would have called without a preloaded wrapper. */
#include <dlfcn.h>

#include "core/system.h"
#include "core/text.h"
#include "library/address.h"

static void *base_of(const void *address)
{
    Dl_info place;
    return dladdr(address, &place) ? place.dli_fbase : NULL;
}

static void *look_up(void *handle, const struct rsinst_wrapped *function)
{
    void *found = function->version ? dlvsym(handle, function->symbol, function->version) : NULL;
    found = found ? found : dlsym(handle, function->symbol);
    return found && base_of(found) != base_of(function) ? found : NULL;
}

/* A library that has the function stays loaded, because its address is kept. */
static void *look_in(const char *library, int flags, const struct rsinst_wrapped *function)
{
    void *handle = dlopen(library, RTLD_LAZY | flags);
    void *found = handle ? look_up(handle, function) : NULL;
    if (handle && !found)
        dlclose(handle);
    return found;
}

static __attribute__((noreturn)) void fail_as_the_loader_would(const char *symbol)
{
    char buffer[512];
    struct text message = TEXT_IN(buffer);
    APPEND(&message, program_invocation_name, ": symbol lookup error: undefined symbol: ", symbol, "\n");
    SYSTEM(write, STDERR_FILENO, buffer, message.length);
    _exit(127);
}

void rsinst_find_next(struct rsinst_wrapped *function, const char *const *libraries, const void *caller)
{
    int saved = errno;
    union address next = {look_up(RTLD_NEXT, function)};
    /* What a plug-in depends on is out of the global search, as zlib is below Python's extension. */
    Dl_info place;
    if (!next.object && dladdr(caller, &place) && place.dli_fname)
        next.object = look_in(place.dli_fname, RTLD_NOLOAD, function);
    for (; !next.object && *libraries; libraries++)
        next.object = look_in(*libraries, RTLD_LOCAL, function);
    if (!next.object)
        fail_as_the_loader_would(function->symbol);
    __atomic_store_n(&function->next, next.function, __ATOMIC_RELEASE);
    errno = saved;
}
