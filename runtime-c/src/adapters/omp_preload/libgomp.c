/* Finds the library that a call of one of libgomp's entry points would have reached. */
#include "adapters/omp_preload/libgomp.h"

#include <dlfcn.h>

#include "rsinst_process.h"
#include "rsinst_system.h"

enum { BUCKETS = 251, NO_SYMBOL_STATUS = 127 };

/* Code whose library is not in the global scope. */
struct user {
    const void *code;
    const struct libgomp *library;
    const struct user *next;
};

static const struct user *_Atomic users[BUCKETS];

/* The library that was global when the first call came, and the latest one that was found. */
static const struct libgomp *_Atomic global, *_Atomic latest;

static void *handle_at(const void *address)
{
    Dl_info found;
    return dladdr(address, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static const struct libgomp *library_in(void *scope)
{
#define GOMP_NAME(name) #name,
    static const char *const names[] = {GOMP_FUNCTIONS(GOMP_NAME)};
    const void *barrier = dlsym(scope, "GOMP_barrier");
    Dl_info own, found;
    if (!dladdr(barrier, &found) || !dladdr(names, &own) || found.dli_fbase == own.dli_fbase)
        return NULL;
    const struct libgomp *known = latest;
    if (known && known->functions[INDEX_OF_GOMP_barrier] == barrier)
        return known;
    struct libgomp *library = rsinst_allocate(sizeof *library);
    if (!library)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        library->functions[i] = dlsym(scope, names[i]);
    /* The handle is never closed, so that the functions stay. */
    void *handle = handle_at(barrier);
    library->is_measured = handle && !dlsym(handle, "__kmpc_fork_call") && rsinst_measuring();
    latest = library;
    return library;
}

static const struct libgomp *search(const void *code)
{
    bool is_first = !latest;
    const struct libgomp *library = library_in(RTLD_NEXT);
    if (library && is_first)
        global = library;
    void *user = library ? NULL : handle_at(code);
    if (user) {
        library = library_in(user);
        dlclose(user);
    }
    /* The program must not find our failed searches. */
    dlerror();
    /* After a tail call, the address is not the caller's. */
    return library ? library : latest;
}

static void remember(const struct user *_Atomic *bucket, const void *code, const struct libgomp *library)
{
    struct user *user = rsinst_allocate(sizeof *user);
    if (user) {
        *user = (struct user){code, library, *bucket};
        *bucket = user;
    }
}

const struct libgomp *rsinst_libgomp_of(const void *code)
{
    const struct libgomp *library = global;
    if (LIKELY(library))
        return library;
    const struct user *_Atomic *bucket = &users[(uintptr_t)code % BUCKETS];
    for (const struct user *user = *bucket; user; user = user->next)
        if (user->code == code)
            return user->library;

    int saved = errno;
    library = search(code);
    if (!library) {
        /* Without this module, the loader would have ended the program in the same way. */
        static const char message[] = "symbol lookup error: the program calls libgomp, which is not loaded\n";
        SYSTEM(write, STDERR_FILENO, message, sizeof message - 1);
        _exit(NO_SYMBOL_STATUS);
    }
    remember(bucket, code, library);
    errno = saved;
    return library;
}
