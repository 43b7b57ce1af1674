/* System calls without libc. A valid program may define its own `open` or `mkdir`, sanitizers and other tools
 * intercept them, and libc would set errno. A failure returns the negated error number. Safe in signal handlers. */
#ifndef RSINST_SYSTEM_H
#define RSINST_SYSTEM_H

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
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

/* The same for a file in a folder that is given by its path. */
int rsinst_open_in(const char *folder, const char *name, int flags);

/* A readable and writable mapping, or null. */
void *rsinst_map(size_t size, int flags, int file, uint64_t offset);

bool rsinst_exists(int folder, const char *path);

/* Reads the start of a file and ends it with NUL. Returns its length, which is 0 on failure. */
size_t rsinst_read_file(const char *path, char *buffer, size_t capacity);
size_t rsinst_read_and_close(int file, char *buffer, size_t capacity);

/* Calls `visit` for each line of a file until it returns false, and closes the file. Lines are cut to fit `line`. */
void rsinst_each_line(int file, char *line, size_t size, bool (*visit)(const char *line, void *context), void *context);

/* Returns 0 or the negated error number. Never raises SIGXFSZ. */
long rsinst_write_at(int file, const void *data, size_t size, uint64_t offset);

/* Whether the file-size limit allows a file of this size. */
bool rsinst_size_allowed(uint64_t size);

/* Calls `visit` for each name in a folder that has just been opened. */
void rsinst_each_entry(int folder, void (*visit)(int folder, const char *name, void *context), void *context);

/* One line of /proc/self/maps. */
struct mapping {
    char *start;
    char *end;
    uint64_t offset;
    uint64_t inode; /* 0 without a file */
    const char *permissions;
    const char *name;
};

/* Calls `visit` for each mapping of the process until it returns false. `line` is working space, and limits the names.
 */
void rsinst_each_mapping(char *line, size_t size, bool (*visit)(const struct mapping *mapping, void *context),
                         void *context);

/* Whether ticks are those of the cycle counter; otherwise they are nanoseconds. */
extern bool rsinst_clock_is_counter;

uint64_t rsinst_monotonic_ticks(void);

static inline uint64_t rsinst_cycle_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

static inline uint64_t rsinst_now(void)
{
    return LIKELY(rsinst_clock_is_counter) ? rsinst_cycle_counter() : rsinst_monotonic_ticks();
}

/* Nanoseconds on a POSIX clock. */
int64_t rsinst_nanoseconds(int clock_id);

/* Calls `function` with the stack pointer at `top`, which is a multiple of 16. */
void rsinst_call_on_stack(void *argument, void (*function)(void *), void *top);

/* The smallest size of a page. */
enum { PAGE = 4096 };

/* Whether the eight bytes at an address can be read. */
bool rsinst_is_readable(uint64_t address);

static inline const void *rsinst_at(uint64_t address)
{
    return (const void *)address; // NOLINT(performance-no-int-to-ptr): registers and tables hold addresses as numbers
}

#pragma GCC visibility pop

#endif
