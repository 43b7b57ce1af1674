/* Finds the definition that a program would have called without a preloaded wrapper. */
#include <dlfcn.h>

#include "adapters/library/address.h"
#include "rsinst_system.h"
#include "rsinst_text.h"

static void *find_symbol(void *handle, const struct rsinst_wrapped *function)
{
#ifdef __GLIBC__
    void *found = function->version ? dlvsym(handle, function->symbol, function->version) : NULL;
    if (found)
        return found;
#endif
    return dlsym(handle, function->symbol);
}

/* The address is kept, so its library is made to stay. A search from the start finds the wrapper itself. */
static void *look_up(void *handle, const struct rsinst_wrapped *function)
{
    Dl_info own, place;
    void *found = find_symbol(handle, function);
    if (!found || !dladdr(found, &place) || !dladdr(function, &own))
        return found;
    if (place.dli_fbase == own.dli_fbase)
        return NULL;
    dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return found;
}

static void *look_in(const char *library, int flags, const struct rsinst_wrapped *function)
{
    void *handle = dlopen(library, RTLD_LAZY | flags);
    if (!handle)
        return NULL;
    void *found = look_up(handle, function);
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

int rsinst_look_for_next(struct rsinst_wrapped *function, const char *const *libraries, const void *caller)
{
    int saved = errno;
    union address next = {look_up(RTLD_NEXT, function)};
    /* What a plug-in depends on is out of the global search, as zlib is below Python's extension. */
    Dl_info place;
    if (!next.object && dladdr(caller, &place) && place.dli_fname)
        next.object = look_in(place.dli_fname, RTLD_NOLOAD, function);
    for (; !next.object && *libraries; libraries++)
        next.object = look_in(*libraries, RTLD_LOCAL, function);
    if (next.object)
        __atomic_store_n(&function->next, next.function, __ATOMIC_RELEASE);
    else
        (void)dlerror();
    errno = saved;
    return next.object != NULL;
}

void rsinst_find_next(struct rsinst_wrapped *function, const char *const *libraries, const void *caller)
{
    if (!rsinst_look_for_next(function, libraries, caller))
        fail_as_the_loader_would(function->symbol);
}
