/* The stand-ins for calls on descriptors. A row gives the symbol, the name in the report, and the parameters. */
#include <dirent.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/uio.h>

#include "io.h"

/* `fd` is the descriptor in each row. */
#define MEASURED(type, symbol, record, parameters, arguments, begin, end)                                              \
    STAND_IN(type, symbol, parameters)                                                                                 \
    {                                                                                                                  \
        static rsinst_site site = record;                                                                              \
        struct call call;                                                                                              \
        begin(&call, &site, fd, FILE_BY_POSIX);                                                                        \
        type result = CALL_NEXT(symbol, arguments);                                                                    \
        end;                                                                                                           \
        return result;                                                                                                 \
    }

static uint64_t transferred(ssize_t result)
{
    return result > 0 ? (uint64_t)result : 0;
}

#define TRANSFER(operation, symbol, name, parameters, arguments)                                                       \
    MEASURED(ssize_t, symbol, TRANSFER_SITE(name), parameters, arguments, rsinst_io_begin,                             \
             rsinst_io_end(&call, OPERATION_##operation, transferred(result)))

#define COPY(symbol, name, parameters, arguments)                                                                      \
    MEASURED(ssize_t, symbol, TRANSFER_SITE(name), parameters, arguments, rsinst_io_begin,                             \
             rsinst_io_end_copy(&call, source, transferred(result)))

#define OTHER(type, symbol, name, parameters, arguments)                                                               \
    MEASURED(type, symbol, METADATA_SITE(name), parameters, arguments, rsinst_io_begin,                                \
             rsinst_io_end(&call, OPERATION_OTHER, 0))

#define OPEN_BODY(symbol, name, arguments)                                                                             \
    static rsinst_site site = METADATA_SITE(name);                                                                     \
    struct call call;                                                                                                  \
    rsinst_io_begin(&call, &site, NO_DESCRIPTOR, FILE_BY_POSIX);                                                       \
    int result = CALL_NEXT(symbol, arguments);                                                                         \
    rsinst_io_end_open(&call, result);                                                                                 \
    return result;

#define OPEN(symbol, name, parameters, arguments)                                                                      \
    STAND_IN(int, symbol, parameters)                                                                                  \
    {                                                                                                                  \
        OPEN_BODY(symbol, name, arguments)                                                                             \
    }

#define OPEN_WITH_MODE(symbol, name, parameters, arguments)                                                            \
    STAND_IN(int, symbol, parameters)                                                                                  \
    {                                                                                                                  \
        va_list rest;                                                                                                  \
        va_start(rest, flags);                                                                                         \
        mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;                  \
        va_end(rest);                                                                                                  \
        OPEN_BODY(symbol, name, arguments)                                                                             \
    }

typedef const struct iovec *vector;

// clang-format off
TRANSFER(READ, read, "read", (int fd, void *data, size_t size), (fd, data, size))
TRANSFER(READ, __read_chk, "read", (int fd, void *data, size_t size, size_t room), (fd, data, size, room))
TRANSFER(READ, pread, "pread", (int fd, void *data, size_t size, off_t at), (fd, data, size, at))
TRANSFER(READ, pread64, "pread", (int fd, void *data, size_t size, off_t at), (fd, data, size, at))
TRANSFER(READ, __pread_chk, "pread", (int fd, void *data, size_t size, off_t at, size_t room), (fd, data, size, at, room))
TRANSFER(READ, __pread64_chk, "pread", (int fd, void *data, size_t size, off_t at, size_t room), (fd, data, size, at, room))
TRANSFER(READ, readv, "readv", (int fd, vector parts, int count), (fd, parts, count))
TRANSFER(READ, preadv, "preadv", (int fd, vector parts, int count, off_t at), (fd, parts, count, at))
TRANSFER(READ, preadv64, "preadv", (int fd, vector parts, int count, off_t at), (fd, parts, count, at))
TRANSFER(READ, preadv2, "preadv2", (int fd, vector parts, int count, off_t at, int flags), (fd, parts, count, at, flags))
TRANSFER(READ, preadv64v2, "preadv2", (int fd, vector parts, int count, off_t at, int flags), (fd, parts, count, at, flags))

TRANSFER(WRITE, write, "write", (int fd, const void *data, size_t size), (fd, data, size))
TRANSFER(WRITE, pwrite, "pwrite", (int fd, const void *data, size_t size, off_t at), (fd, data, size, at))
TRANSFER(WRITE, pwrite64, "pwrite", (int fd, const void *data, size_t size, off_t at), (fd, data, size, at))
TRANSFER(WRITE, writev, "writev", (int fd, vector parts, int count), (fd, parts, count))
TRANSFER(WRITE, pwritev, "pwritev", (int fd, vector parts, int count, off_t at), (fd, parts, count, at))
TRANSFER(WRITE, pwritev64, "pwritev", (int fd, vector parts, int count, off_t at), (fd, parts, count, at))
TRANSFER(WRITE, pwritev2, "pwritev2", (int fd, vector parts, int count, off_t at, int flags), (fd, parts, count, at, flags))
TRANSFER(WRITE, pwritev64v2, "pwritev2", (int fd, vector parts, int count, off_t at, int flags), (fd, parts, count, at, flags))

COPY(sendfile, "sendfile", (int fd, int source, off_t *at, size_t size), (fd, source, at, size))
COPY(sendfile64, "sendfile", (int fd, int source, off_t *at, size_t size), (fd, source, at, size))
COPY(splice, "splice", (int source, off_t *from, int fd, off_t *to, size_t size, unsigned flags), (source, from, fd, to, size, flags))
COPY(copy_file_range, "copy_file_range", (int source, off_t *from, int fd, off_t *to, size_t size, unsigned flags), (source, from, fd, to, size, flags))

OTHER(off_t, lseek, "lseek", (int fd, off_t at, int whence), (fd, at, whence))
OTHER(off_t, lseek64, "lseek", (int fd, off_t at, int whence), (fd, at, whence))
OTHER(int, fsync, "fsync", (int fd), (fd))
OTHER(int, fdatasync, "fdatasync", (int fd), (fd))
OTHER(int, ftruncate, "ftruncate", (int fd, off_t size), (fd, size))
OTHER(int, ftruncate64, "ftruncate", (int fd, off_t size), (fd, size))
OTHER(int, posix_fallocate, "posix_fallocate", (int fd, off_t at, off_t size), (fd, at, size))
OTHER(int, posix_fallocate64, "posix_fallocate", (int fd, off_t at, off_t size), (fd, at, size))

OPEN_WITH_MODE(open, "open", (const char *path, int flags, ...), (path, flags, mode))
OPEN_WITH_MODE(open64, "open", (const char *path, int flags, ...), (path, flags, mode))
OPEN_WITH_MODE(openat, "openat", (int folder, const char *path, int flags, ...), (folder, path, flags, mode))
OPEN_WITH_MODE(openat64, "openat", (int folder, const char *path, int flags, ...), (folder, path, flags, mode))
OPEN(__open_2, "open", (const char *path, int flags), (path, flags))
OPEN(__open64_2, "open", (const char *path, int flags), (path, flags))
OPEN(__openat_2, "openat", (int folder, const char *path, int flags), (folder, path, flags))
OPEN(__openat64_2, "openat", (int folder, const char *path, int flags), (folder, path, flags))
OPEN(creat, "creat", (const char *path, mode_t mode), (path, mode))
OPEN(creat64, "creat", (const char *path, mode_t mode), (path, mode))
OPEN(mkstemp, "mkstemp", (char *pattern), (pattern))
OPEN(mkstemp64, "mkstemp", (char *pattern), (pattern))
OPEN(mkostemp, "mkostemp", (char *pattern, int flags), (pattern, flags))
OPEN(mkostemp64, "mkostemp", (char *pattern, int flags), (pattern, flags))

MEASURED(int, close, METADATA_SITE("close"), (int fd), (fd), rsinst_io_begin_close, rsinst_io_end_close(&call, fd))
// clang-format on

/* The rest only change what descriptors mean. */

static int copied(int original, int copy)
{
    if (copy >= 0)
        rsinst_copy_descriptor(original, copy);
    return copy;
}

STAND_IN(int, dup, (int original))
{
    return copied(original, NEXT(dup)(original));
}

STAND_IN(int, dup2, (int original, int copy))
{
    return copied(original, NEXT(dup2)(original, copy));
}

STAND_IN(int, dup3, (int original, int copy, int flags))
{
    return copied(original, NEXT(dup3)(original, copy, flags));
}

STAND_IN(int, closedir, (DIR * folder))
{
    unsigned descriptor = folder ? (unsigned)dirfd(folder) : UINT_MAX;
    rsinst_forget_descriptors(descriptor, descriptor);
    return NEXT(closedir)(folder);
}

/* These two came with glibc 2.34. A program that looks for them at run time finds them here in any case. */
STAND_IN(int, close_range, (unsigned first, unsigned last, int flags))
{
    rsinst_forget_descriptors(first, last);
    if (NEXT(close_range))
        return NEXT(close_range)(first, last, flags);
    errno = ENOSYS;
    return -1;
}

STAND_IN(void, closefrom, (int first))
{
    rsinst_forget_descriptors(first < 0 ? 0 : (unsigned)first, UINT_MAX);
    if (NEXT(closefrom)) {
        NEXT(closefrom)(first);
        return;
    }
    for (long descriptor = first, end = sysconf(_SC_OPEN_MAX); descriptor < end; descriptor++)
        SYSTEM(close, descriptor);
}
