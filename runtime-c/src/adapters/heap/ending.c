/* Tells leaks from the buffers that the C and C++ libraries keep for themselves.
 *
 * Both libraries have a function that frees those, for memory checkers. Nothing can run safely after it, and other
 * threads may still be running. So a copy of the process calls it, and lists the blocks that it would free. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include "heap.h"

#define CXX_FREERES "_ZN9__gnu_cxx9__freeresEv"

#pragma GCC visibility push(default)
extern void __libc_freeres(void) __attribute__((weak));
extern void linked_cxx_freeres(void) __asm__(CXX_FREERES) __attribute__((weak));
extern FILE *_IO_list_all __attribute__((weak));
#pragma GCC visibility pop

enum { MOST_BLOCKS = 1 << 20, PATIENCE_SECONDS = 5 };

struct list {
    size_t count;
    const void *blocks[MOST_BLOCKS];
};

static struct list *list; /* shared with the copy */
static bool is_listing;

static void (*free_cxx_resources)(void) = linked_cxx_freeres;

/* A plug-in may have loaded the library. To open it after its own destructor would start it anew. */
__attribute__((destructor(102))) static void find_cxx_library(void)
{
    if (free_cxx_resources || !rsinst_blocks_are_kept() || !rsinst_heap_has_record())
        return;
    rsinst_own_work++;
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        free_cxx_resources = (void (*)(void))dlsym(library, CXX_FREERES);
    (void)dlerror();
    rsinst_own_work--;
}

bool rsinst_heap_note_library_block(const void *address)
{
    if (UNLIKELY(is_listing) && list->count < MOST_BLOCKS)
        list->blocks[list->count++] = address;
    return is_listing;
}

/* A thread that the copy does not have may have held a lock. */
static void limit_time(void)
{
    const uint64_t default_action[4] = {0}, alarm_signal = UINT64_C(1) << (SIGALRM - 1), others = ~alarm_signal;
    SYSTEM(rt_sigaction, SIGALRM, default_action, NULL, sizeof alarm_signal);
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &others, NULL, sizeof others);
    SYSTEM(setitimer, ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = PATIENCE_SECONDS}, NULL);
}

static int list_library_blocks(void)
{
    SYSTEM(prctl, PR_SET_DUMPABLE, 0);
    limit_time();
    is_listing = true;
    rsinst_stop_measuring();
    /* Freeing a stream's buffer would write it out, or move the offset in a file that is being read. */
    for (FILE *stream = &_IO_list_all ? _IO_list_all : NULL; stream; stream = stream->_chain) {
        __fpurge(stream);
        stream->_fileno = -1;
    }
    if (free_cxx_resources)
        free_cxx_resources();
    if (__libc_freeres)
        __libc_freeres();
    return 0;
}

static bool release_library_blocks(void)
{
    list = rsinst_map(sizeof *list, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!list)
        return false;
    bool is_whole = rsinst_run_unseen(list_library_blocks);
    for (size_t i = 0; i < list->count; i++)
        rsinst_heap_released(rsinst_blocks_take(list->blocks[i]));
    return is_whole;
}

void rsinst_heap_settle(void)
{
    /* The pid differs in a child of vfork. A signal handler may have interrupted the allocator. */
    if (!rsinst_blocks_are_kept() || rsinst_own_work || !rsinst_is_own_process())
        return;
    rsinst_own_work++;
    if (rsinst_is_guarding)
        rsinst_guarded_check_all();
    struct heap_record *record = rsinst_heap_has_record() ? rsinst_heap_record() : NULL;
    if (record) {
        if (record->in_use > 0 && !release_library_blocks())
            rsinst_note("warning", "the C library's own buffers could not be told from leaks, and count among them");
        rsinst_blocks_stop();
        record->head.flags |= HEAP_SETTLED;
    }
    rsinst_tell_overruns();
    rsinst_own_work--;
}

/* This is how a forked child ends when all is well. Any other status may be that of a signal handler. */
#define EXIT_AT_ONCE(symbol)                                                                                           \
    STAND_IN(void, symbol, (int status))                                                                               \
    {                                                                                                                  \
        if (status == 0)                                                                                               \
            rsinst_heap_settle();                                                                                      \
        NEXT(symbol)(status);                                                                                          \
    }

EXIT_AT_ONCE(_exit)
EXIT_AT_ONCE(_Exit)
