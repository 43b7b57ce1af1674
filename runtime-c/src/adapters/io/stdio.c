/* The stand-ins for calls on streams. A row gives the symbol, the name in the report, and the parameters. */
#include <stdarg.h>
#include <stdio.h>

#include "io.h"
#include "rsinst_text.h"

static int descriptor_of(FILE *stream)
{
    int saved = errno;
    int descriptor = stream ? fileno_unlocked(stream) : NO_DESCRIPTOR;
    errno = saved;
    return descriptor;
}

static void forget(FILE *stream)
{
    unsigned descriptor = (unsigned)descriptor_of(stream);
    rsinst_forget_descriptors(descriptor, descriptor);
}

/* A stream without a descriptor lies in memory, or does its I/O through calls of the program's own. */
static void begin(struct call *call, rsinst_site *site, FILE *stream)
{
    int descriptor = descriptor_of(stream);
    call->is_recorded = false;
    if (descriptor >= 0 || !stream)
        rsinst_io_begin(call, site, descriptor, FILE_BY_STDIO);
}

static uint64_t if_positive(long count)
{
    return count > 0 ? (uint64_t)count : 0;
}

#define MEASURED(operation, type, symbol, record, parameters, arguments, stream, bytes)                                \
    STAND_IN(type, symbol, parameters)                                                                                 \
    {                                                                                                                  \
        static rsinst_site site = record;                                                                              \
        struct call call;                                                                                              \
        begin(&call, &site, stream);                                                                                   \
        type result = CALL_NEXT(symbol, arguments);                                                                    \
        rsinst_io_end(&call, OPERATION_##operation, bytes);                                                            \
        return result;                                                                                                 \
    }

#define ITEMS(operation, symbol, name, parameters, arguments)                                                          \
    MEASURED(operation, size_t, symbol, TRANSFER_SITE(name), parameters, arguments, f, (result) * (size))
#define CHARACTER(operation, symbol, name, parameters, arguments, stream)                                              \
    MEASURED(operation, int, symbol, TRANSFER_SITE(name), parameters, arguments, stream, result != EOF)
#define GET_TEXT(symbol, name, parameters, arguments)                                                                  \
    MEASURED(READ, char *, symbol, TRANSFER_SITE(name), parameters, arguments, f, result ? rsinst_length(result) : 0)
#define GET_LINE(symbol, name, parameters, arguments)                                                                  \
    MEASURED(READ, ssize_t, symbol, TRANSFER_SITE(name), parameters, arguments, f, if_positive(result))
#define PUT_TEXT(symbol, name, parameters, arguments, stream, ending)                                                  \
    MEASURED(WRITE, int, symbol, TRANSFER_SITE(name), parameters, arguments, stream,                                   \
             result == EOF ? 0 : rsinst_length(text) + (ending))
#define OTHER(symbol, name, parameters, arguments)                                                                     \
    MEASURED(OTHER, int, symbol, METADATA_SITE(name), parameters, arguments, f, 0)

/* A formatted call is a pair: the form with a va_list `list`, and the variadic one, which forwards to it. */
#define SPREAD(...) __VA_ARGS__
#define FORMATTED(body, symbol, name, parameters, arguments, listed_symbol, target)                                    \
    STAND_IN(int, listed_symbol, (SPREAD parameters, va_list list))                                                    \
    {                                                                                                                  \
        body(listed_symbol, "v" name, arguments, target);                                                              \
        return result;                                                                                                 \
    }                                                                                                                  \
    STAND_IN(int, symbol, (SPREAD parameters, ...))                                                                    \
    {                                                                                                                  \
        va_list list;                                                                                                  \
        va_start(list, format);                                                                                        \
        body(listed_symbol, name, arguments, target);                                                                  \
        va_end(list);                                                                                                  \
        return result;                                                                                                 \
    }

#define PRINT_WITH(start, symbol, name, arguments)                                                                     \
    static rsinst_site site = TRANSFER_SITE(name);                                                                     \
    struct call call;                                                                                                  \
    start;                                                                                                             \
    int result = NEXT(symbol)(SPREAD arguments, list);                                                                 \
    rsinst_io_end(&call, OPERATION_WRITE, if_positive(result))
#define PRINT(symbol, name, arguments, stream) PRINT_WITH(begin(&call, &site, stream), symbol, name, arguments)
#define PRINT_TO_DESCRIPTOR(symbol, name, arguments, descriptor)                                                       \
    PRINT_WITH(rsinst_io_begin(&call, &site, descriptor, FILE_BY_STDIO), symbol, name, arguments)

/* How far a stream has been read. `scanf` does not say how many bytes it took. */
struct position {
    off_t offset; /* negative in a pipe */
    const char *next;
    const char *end;
};

static struct position position_in(FILE *stream)
{
    int saved = errno;
    struct position position = {ftello(stream), stream->_IO_read_ptr, stream->_IO_read_end};
    errno = saved;
    return position;
}

/* In a pipe only the buffer tells, which one call is taken to fill once at most. */
static uint64_t taken_since(struct position before, FILE *stream)
{
    struct position after = position_in(stream);
    if (before.offset >= 0 && after.offset >= 0)
        return if_positive(after.offset - before.offset);
    if (after.end == before.end && after.next >= before.next)
        return if_positive(after.next - before.next);
    return if_positive(before.end - before.next) + if_positive(after.next - stream->_IO_read_base);
}

#define SCAN(symbol, name, arguments, stream)                                                                          \
    static rsinst_site site = TRANSFER_SITE(name);                                                                     \
    struct call call;                                                                                                  \
    begin(&call, &site, stream);                                                                                       \
    struct position before = call.is_recorded ? position_in(stream) : (struct position){0};                            \
    int result = NEXT(symbol)(SPREAD arguments, list);                                                                 \
    rsinst_io_end(&call, OPERATION_READ, call.is_recorded ? taken_since(before, stream) : 0)

/* `replaced` is the stream that the call closes first, or null. */
#define OPEN(symbol, name, parameters, arguments, replaced)                                                            \
    STAND_IN(FILE *, symbol, parameters)                                                                               \
    {                                                                                                                  \
        static rsinst_site site = METADATA_SITE(name);                                                                 \
        struct call call;                                                                                              \
        forget(replaced);                                                                                              \
        rsinst_io_begin(&call, &site, NO_DESCRIPTOR, FILE_BY_STDIO);                                                   \
        FILE *result = CALL_NEXT(symbol, arguments);                                                                   \
        rsinst_io_end_open(&call, descriptor_of(result));                                                              \
        return result;                                                                                                 \
    }

// clang-format off
ITEMS(READ, fread, "fread", (void *data, size_t size, size_t count, FILE *f), (data, size, count, f))
ITEMS(READ, fread_unlocked, "fread_unlocked", (void *data, size_t size, size_t count, FILE *f), (data, size, count, f))
ITEMS(READ, __fread_chk, "fread", (void *data, size_t room, size_t size, size_t count, FILE *f), (data, room, size, count, f))
ITEMS(READ, __fread_unlocked_chk, "fread_unlocked", (void *data, size_t room, size_t size, size_t count, FILE *f), (data, room, size, count, f))
ITEMS(WRITE, fwrite, "fwrite", (const void *data, size_t size, size_t count, FILE *f), (data, size, count, f))
ITEMS(WRITE, fwrite_unlocked, "fwrite_unlocked", (const void *data, size_t size, size_t count, FILE *f), (data, size, count, f))

CHARACTER(READ, fgetc, "fgetc", (FILE *f), (f), f)
CHARACTER(READ, fgetc_unlocked, "fgetc_unlocked", (FILE *f), (f), f)
CHARACTER(READ, getc, "getc", (FILE *f), (f), f)
CHARACTER(READ, _IO_getc, "getc", (FILE *f), (f), f)
CHARACTER(READ, getc_unlocked, "getc_unlocked", (FILE *f), (f), f)
CHARACTER(READ, getchar, "getchar", (void), (), stdin)
CHARACTER(READ, getchar_unlocked, "getchar_unlocked", (void), (), stdin)
CHARACTER(WRITE, fputc, "fputc", (int c, FILE *f), (c, f), f)
CHARACTER(WRITE, fputc_unlocked, "fputc_unlocked", (int c, FILE *f), (c, f), f)
CHARACTER(WRITE, putc, "putc", (int c, FILE *f), (c, f), f)
CHARACTER(WRITE, _IO_putc, "putc", (int c, FILE *f), (c, f), f)
CHARACTER(WRITE, putc_unlocked, "putc_unlocked", (int c, FILE *f), (c, f), f)
CHARACTER(WRITE, putchar, "putchar", (int c), (c), stdout)
CHARACTER(WRITE, putchar_unlocked, "putchar_unlocked", (int c), (c), stdout)

GET_TEXT(fgets, "fgets", (char *text, int size, FILE *f), (text, size, f))
GET_TEXT(fgets_unlocked, "fgets_unlocked", (char *text, int size, FILE *f), (text, size, f))
GET_TEXT(__fgets_chk, "fgets", (char *text, size_t room, int size, FILE *f), (text, room, size, f))
GET_TEXT(__fgets_unlocked_chk, "fgets_unlocked", (char *text, size_t room, int size, FILE *f), (text, room, size, f))
GET_LINE(getline, "getline", (char **line, size_t *room, FILE *f), (line, room, f))
GET_LINE(getdelim, "getdelim", (char **line, size_t *room, int end, FILE *f), (line, room, end, f))
GET_LINE(__getdelim, "getline", (char **line, size_t *room, int end, FILE *f), (line, room, end, f))
PUT_TEXT(fputs, "fputs", (const char *text, FILE *f), (text, f), f, 0)
PUT_TEXT(fputs_unlocked, "fputs_unlocked", (const char *text, FILE *f), (text, f), f, 0)
PUT_TEXT(puts, "puts", (const char *text), (text), stdout, 1)

FORMATTED(PRINT, printf, "printf", (const char *format), (format), vprintf, stdout)
FORMATTED(PRINT, __printf_chk, "printf", (int level, const char *format), (level, format), __vprintf_chk, stdout)
FORMATTED(PRINT, fprintf, "fprintf", (FILE *f, const char *format), (f, format), vfprintf, f)
FORMATTED(PRINT, __fprintf_chk, "fprintf", (FILE *f, int level, const char *format), (f, level, format), __vfprintf_chk, f)
FORMATTED(PRINT_TO_DESCRIPTOR, dprintf, "dprintf", (int fd, const char *format), (fd, format), vdprintf, fd)
FORMATTED(PRINT_TO_DESCRIPTOR, __dprintf_chk, "dprintf", (int fd, int level, const char *format), (fd, level, format), __vdprintf_chk, fd)
FORMATTED(SCAN, scanf, "scanf", (const char *format), (format), vscanf, stdin)
FORMATTED(SCAN, __isoc99_scanf, "scanf", (const char *format), (format), __isoc99_vscanf, stdin)
FORMATTED(SCAN, __isoc23_scanf, "scanf", (const char *format), (format), __isoc23_vscanf, stdin)
FORMATTED(SCAN, fscanf, "fscanf", (FILE *f, const char *format), (f, format), vfscanf, f)
FORMATTED(SCAN, __isoc99_fscanf, "fscanf", (FILE *f, const char *format), (f, format), __isoc99_vfscanf, f)
FORMATTED(SCAN, __isoc23_fscanf, "fscanf", (FILE *f, const char *format), (f, format), __isoc23_vfscanf, f)

OTHER(fflush, "fflush", (FILE *f), (f))
OTHER(fflush_unlocked, "fflush_unlocked", (FILE *f), (f))
OTHER(fseek, "fseek", (FILE *f, long at, int whence), (f, at, whence))
OTHER(fseeko, "fseeko", (FILE *f, off_t at, int whence), (f, at, whence))
OTHER(fseeko64, "fseeko", (FILE *f, off_t at, int whence), (f, at, whence))
OTHER(fsetpos, "fsetpos", (FILE *f, const void *at), (f, at))
OTHER(fsetpos64, "fsetpos", (FILE *f, const void *at), (f, at))

OPEN(fopen, "fopen", (const char *path, const char *mode), (path, mode), NULL)
OPEN(fopen64, "fopen", (const char *path, const char *mode), (path, mode), NULL)
OPEN(freopen, "freopen", (const char *path, const char *mode, FILE *f), (path, mode, f), f)
OPEN(freopen64, "freopen", (const char *path, const char *mode, FILE *f), (path, mode, f), f)
OPEN(tmpfile, "tmpfile", (void), (), NULL)
OPEN(tmpfile64, "tmpfile", (void), (), NULL)
// clang-format on

STAND_IN(int, fclose, (FILE * stream))
{
    static rsinst_site site = METADATA_SITE("fclose");
    int descriptor = descriptor_of(stream);
    if (descriptor < 0)
        return NEXT(fclose)(stream);
    struct call call;
    rsinst_io_begin_close(&call, &site, descriptor, FILE_BY_STDIO);
    int result = NEXT(fclose)(stream);
    rsinst_io_end_close(&call, descriptor);
    return result;
}

/* Inlined code moves characters to and from the buffer without a call, and comes here when that is full or empty. */
static void note_inlined_calls(void)
{
    static bool has_noted;
    if (!__atomic_exchange_n(&has_noted, true, __ATOMIC_RELAXED))
        rsinst_note("warning", "the program has inlined calls such as putc_unlocked, whose bytes are not counted");
}

STAND_IN(int, __overflow, (FILE * stream, int character))
{
    note_inlined_calls();
    return NEXT(__overflow)(stream, character);
}

STAND_IN(int, __uflow, (FILE * stream))
{
    note_inlined_calls();
    return NEXT(__uflow)(stream);
}

/* Its time is that of another program, not of I/O. */
STAND_IN(int, pclose, (FILE * stream))
{
    forget(stream);
    return NEXT(pclose)(stream);
}
