/* Notes that a process ends on purpose by exec or _exit, as shells and forked children do.
 *
 * These calls come from signal handlers and from children of vfork too, so nothing here locks or allocates. The image
 * stays open, because exec may fail: the keeper finishes it, as after a crash. */
#include <stdarg.h>
#include <stdlib.h>

#include "adapters/interpose/interpose.h"
#include "rsinst_process.h"

#define EXIT_AT_ONCE(symbol)                                                                                           \
    STAND_IN(void, symbol, (int status))                                                                               \
    {                                                                                                                  \
        rsinst_announce_exit(status);                                                                                  \
        NEXT(symbol)(status);                                                                                          \
    }

EXIT_AT_ONCE(_exit)
EXIT_AT_ONCE(_Exit)

static int no_such_call(void)
{
    errno = ENOSYS;
    return -1;
}

/* The forms with lists must not go through the exported names, which the program may define too. */
#define EXEC(symbol, parameters, arguments)                                                                            \
    static int pass_##symbol parameters;                                                                               \
    STAND_IN(int, symbol, parameters)                                                                                  \
    {                                                                                                                  \
        return pass_##symbol arguments;                                                                                \
    }                                                                                                                  \
    static int pass_##symbol parameters                                                                                \
    {                                                                                                                  \
        rsinst_announce_end(true);                                                                                     \
        int result = NEXT(symbol) ? CALL_NEXT(symbol, arguments) : no_such_call();                                     \
        rsinst_announce_end(false);                                                                                    \
        return result;                                                                                                 \
    }

typedef char *const *strings;

EXEC(execv, (const char *path, strings words), (path, words))
EXEC(execvp, (const char *file, strings words), (file, words))
EXEC(execve, (const char *path, strings words, strings variables), (path, words, variables))
EXEC(execvpe, (const char *file, strings words, strings variables), (file, words, variables))
EXEC(fexecve, (int file, strings words, strings variables), (file, words, variables))
EXEC(execveat, (int folder, const char *path, strings words, strings variables, int flags),
     (folder, path, words, variables, flags))

/* With the closing null. */
static size_t count_words(const char *first, va_list *others)
{
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(*others, const char *))
        count++;
    return count;
}

/* A list of arguments cannot be passed on, so it becomes a vector. `call` may use `words` and `rest`. */
#define EXEC_WITH_LIST(symbol, call)                                                                                   \
    STAND_IN(int, symbol, (const char *path, char *first, ...))                                                        \
    {                                                                                                                  \
        va_list rest;                                                                                                  \
        va_start(rest, first);                                                                                         \
        size_t count = count_words(first, &rest);                                                                      \
        va_end(rest);                                                                                                  \
        char *words[count];                                                                                            \
        va_start(rest, first);                                                                                         \
        words[0] = first;                                                                                              \
        for (size_t i = 1; i < count; i++)                                                                             \
            words[i] = va_arg(rest, char *);                                                                           \
        int result = (call);                                                                                           \
        va_end(rest);                                                                                                  \
        return result;                                                                                                 \
    }

EXEC_WITH_LIST(execl, pass_execv(path, words))
EXEC_WITH_LIST(execlp, pass_execvp(path, words))
EXEC_WITH_LIST(execle, pass_execve(path, words, va_arg(rest, strings)))

static void announce_quick_exit(void)
{
    rsinst_announce_end(true);
}

__attribute__((constructor(103))) static void start(void)
{
    int saved = errno;
    rsinst_look_up_all();
    (void)at_quick_exit(announce_quick_exit);
    errno = saved;
}
