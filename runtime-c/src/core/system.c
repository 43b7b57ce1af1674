/* System calls without libc. */
#include "rsinst_system.h"

#include <dirent.h>
#include <sys/resource.h>

#include "rsinst_text.h"

long rsinst_system_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e, x5 __asm__("x5") = f, x8 __asm__("x8") = number;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8) : "memory");
    return x0;
#else
    int saved = errno;
    long result = syscall(number, a, b, c, d, e, f);
    result = result == -1 ? -errno : result;
    errno = saved;
    return result;
#endif
}

int rsinst_open(int folder, const char *path, int flags)
{
    /* Where standard streams are closed, another thread's output must not reach the file. */
    long fillers[STDERR_FILENO];
    size_t count = 0;
    for (; folder >= 0 && folder + (int)count < STDERR_FILENO; count++)
        fillers[count] = SYSTEM(fcntl, folder, F_DUPFD_CLOEXEC, 0);
    int file = (int)SYSTEM(openat, folder, path, flags | O_CLOEXEC, 0666);
    while (count > 0)
        SYSTEM(close, fillers[--count]);
    return file;
}

int rsinst_open_in(const char *folder, const char *name, int flags)
{
    int parent = rsinst_open(AT_FDCWD, folder, O_PATH | O_DIRECTORY);
    int file = parent < 0 ? parent : rsinst_open(parent, name, flags);
    SYSTEM(close, parent);
    return file;
}

void *rsinst_map(size_t size, int flags, int file, uint64_t offset)
{
    long address = SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE, flags, file, offset);
    return address < 0 ? NULL : (void *)rsinst_at((uint64_t)address);
}

bool rsinst_exists(int folder, const char *path)
{
    return SYSTEM(faccessat, folder, path, F_OK) == 0;
}

size_t rsinst_read_file(const char *path, char *buffer, size_t capacity)
{
    return rsinst_read_and_close(rsinst_open(AT_FDCWD, path, O_RDONLY), buffer, capacity);
}

size_t rsinst_read_and_close(int file, char *buffer, size_t capacity)
{
    long length = 0;
    if (file >= 0) {
        length = SYSTEM(read, file, buffer, capacity - 1);
        length = length < 0 ? 0 : length;
        SYSTEM(close, file);
    }
    buffer[length] = '\0';
    return (size_t)length;
}

bool rsinst_size_allowed(uint64_t size)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYSTEM(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    return size <= limit.rlim_cur;
}

long rsinst_write_at(int file, const void *data, size_t size, uint64_t offset)
{
    if (!rsinst_size_allowed(offset + size))
        return -EFBIG;
    for (size_t done = 0; done < size;) {
        long written = SYSTEM(pwrite64, file, (const char *)data + done, size - done, offset + done);
        if (written <= 0)
            return written < 0 ? written : -EIO;
        done += (size_t)written;
    }
    return 0;
}

void rsinst_each_entry(int folder, void (*visit)(int folder, const char *name, void *context), void *context)
{
    _Alignas(struct dirent64) char entries[1024] = {0};
    for (long size; (size = SYSTEM(getdents64, folder, entries, sizeof entries)) > 0;)
        for (const char *entry = entries; entry < entries + size;
             entry += *(const unsigned short *)(entry + offsetof(struct dirent64, d_reclen)))
            visit(folder, entry + offsetof(struct dirent64, d_name), context);
}

void rsinst_each_line(int file, char *line, size_t size, bool (*visit)(const char *line, void *context), void *context)
{
    char chunk[512] = {0};
    size_t length = 0;
    bool is_wanted = true;
    for (long count; is_wanted && (count = SYSTEM(read, file, chunk, sizeof chunk)) > 0;) {
        for (long i = 0; is_wanted && i < count; i++) {
            if (chunk[i] == '\n') {
                line[length] = '\0';
                length = 0;
                is_wanted = visit(line, context);
            } else if (length + 1 < size) {
                line[length++] = chunk[i];
            }
        }
    }
    SYSTEM(close, file);
}

struct visitor {
    bool (*visit)(const struct mapping *mapping, void *context);
    void *context;
};

/* A line reads "START-END PERMISSIONS OFFSET DEVICE INODE NAME". */
static bool visit_mapping(const char *line, void *context)
{
    const struct visitor *visitor = context;
    const char *end = line, *offset = rsinst_field(line, 2), *inode = rsinst_field(offset, 2);
    uint64_t start = rsinst_parse_number(&end, 16);
    end += *end == '-';
    const struct mapping mapping = {
        .start = (char *)rsinst_at(start),
        .end = (char *)rsinst_at(rsinst_parse_number(&end, 16)),
        .offset = rsinst_parse_number(&offset, 16),
        .inode = rsinst_parse_number(&inode, 10),
        .permissions = rsinst_field(line, 1),
        .name = rsinst_field(line, 5),
    };
    return visitor->visit(&mapping, visitor->context);
}

void rsinst_each_mapping(char *line, size_t size, bool (*visit)(const struct mapping *mapping, void *context),
                         void *context)
{
    /* The first is empty once the main thread has ended, but emulators translate only that one. */
    static const char *const paths[] = {"/proc/self/maps", "/proc/thread-self/maps"};
    struct visitor visitor = {visit, context};
    *line = '\0';
    for (size_t path = 0; path < COUNT_OF(paths) && !*line; path++)
        rsinst_each_line(rsinst_open(AT_FDCWD, paths[path], O_RDONLY), line, size, visit_mapping, &visitor);
}
