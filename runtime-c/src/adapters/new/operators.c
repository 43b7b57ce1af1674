/* Sends C++'s `new` and `delete` through malloc and free, as the C++ library does.
 *
 * jemalloc, tcmalloc and their like replace these operators with shortcuts that the heap module would not see. This
 * module is preloaded only beside such an allocator, so other programs keep the operators that they have. */
#include <stdlib.h>

#include "adapters/interpose/interpose.h"

static void *allocate(size_t size, size_t alignment)
{
    void *address = NULL;
    size += size == 0;
    if (alignment <= sizeof(void *))
        return malloc(size);
    return posix_memalign(&address, alignment, size) == 0 ? address : NULL;
}

/* Without memory, the next definition calls the program's handler or throws. */
#define NEW(symbol, parameters, arguments, alignment)                                                                  \
    STAND_IN(void *, symbol, parameters)                                                                               \
    {                                                                                                                  \
        void *address = allocate(size, alignment);                                                                     \
        return address || !NEXT(symbol) ? address : CALL_NEXT(symbol, arguments);                                      \
    }

/* What follows the pointer is a size, an alignment or std::nothrow, and is not needed. */
#define DELETE(symbol)                                                                                                 \
    __attribute__((visibility("default"))) void symbol(void *address);                                                 \
    void symbol(void *address)                                                                                         \
    {                                                                                                                  \
        free(address);                                                                                                 \
    }

/* The kinds are parts of the mangled names: `w` and `l` for one object, `a` for an array. */
#define OPERATORS(new_kind, delete_kind)                                                                               \
    NEW(_Zn##new_kind##m, (size_t size), (size), 0)                                                                    \
    NEW(_Zn##new_kind##mRKSt9nothrow_t, (size_t size, const void *tag), (size, tag), 0)                                \
    NEW(_Zn##new_kind##mSt11align_val_t, (size_t size, size_t alignment), (size, alignment), alignment)                \
    NEW(_Zn##new_kind##mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t alignment, const void *tag),               \
        (size, alignment, tag), alignment)                                                                             \
    DELETE(_Zd##delete_kind##Pv)                                                                                       \
    DELETE(_Zd##delete_kind##Pvm)                                                                                      \
    DELETE(_Zd##delete_kind##PvRKSt9nothrow_t)                                                                         \
    DELETE(_Zd##delete_kind##PvSt11align_val_t)                                                                        \
    DELETE(_Zd##delete_kind##PvmSt11align_val_t)                                                                       \
    DELETE(_Zd##delete_kind##PvSt11align_val_tRKSt9nothrow_t)

OPERATORS(w, l)
OPERATORS(a, a)
