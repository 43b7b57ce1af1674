/* System calls without libc. A valid program may define its own `open` or `mkdir`, sanitizers and other tools
 * intercept them, and libc would set errno. A failure returns the negated error number. Safe in signal handlers. */
#ifndef RSINST_SYSTEM_H
#define RSINST_SYSTEM_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

/* Keeps the compiler from moving stores across a point that a signal handler or a reader of the file relies on. */
#define IN_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

long rsinst_system_call(long number, long a, long b, long c, long d, long e, long f);

/* SYSTEM(name, arguments...) makes the system call SYS_name. */
#define SYSTEM(...) SYSTEM_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_PADDED(name, a, b, c, d, e, f, ...)                                                                     \
    rsinst_system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* Opens with close-on-exec; what it creates is as the umask allows. */
int rsinst_open(int folder, const char *path, int flags);

/* A readable and writable mapping, or null. */
void *rsinst_map(size_t size, int flags, int file, uint64_t offset);

bool rsinst_exists(int folder, const char *path);

/* Reads the start of a file and ends it with NUL. Returns its length, which is 0 on failure. */
size_t rsinst_read_file(const char *path, char *buffer, size_t capacity);

/* Returns 0 or the negated error number. Never raises SIGXFSZ. */
long rsinst_write_at(int file, const void *data, size_t size, uint64_t offset);

/* Whether the file-size limit allows a file of this size. */
bool rsinst_size_allowed(uint64_t size);

/* One line of /proc/self/maps. */
struct mapping {
    char *start;
    char *end;
    bool is_private_memory;
    const char *name;
};

/* Calls `visit` for each mapping of the process until it returns false. */
void rsinst_each_mapping(bool (*visit)(const struct mapping *mapping, void *context), void *context);

#pragma GCC visibility pop

#endif
