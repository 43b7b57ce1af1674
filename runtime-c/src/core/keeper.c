/* The keeper. It is a process because a thread would die with the program, change what fork means, and make libc take
 * locks. It has no exit signal, so that wait() and SIGCHLD do not show it to the program. */
#include "core/keeper.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "core/binaries.h"
#include "core/image.h"
#include "core/place.h"
#include "core/regions.h"
#include "core/snapshot.h"
#include "rsinst_text.h"

enum { BEAT_NANOSECONDS = 100000000, BEATS_PER_CHECK = 10, SNAPSHOT_SECONDS = 10, LARGE_MAPPING = 1024 * 1024 };

/* A debugger would take the keeper for a thread, and Valgrind would print a second summary for it. */
static bool is_watched(void)
{
    const char *preloaded = rsinst_variable("LD_PRELOAD");
    for (const char *c = preloaded; c && *c; c++)
        if (rsinst_after(c, "vgpreload"))
            return true;
    char status[512];
    rsinst_read_file("/proc/self/status", status, sizeof status);
    for (const char *c = status; *c; c++)
        if (rsinst_after(c, "\nTracerPid:\t"))
            return !rsinst_after(c, "\nTracerPid:\t0");
    return false;
}

/* Whoever waits for the program's output to end must not wait for the keeper. */
static void close_all_files(void)
{
    enum { SYS_CLOSE_RANGE = 436, MOST_FILES = 65536 }; /* the same number on every architecture, since Linux 5.9 */
    if (rsinst_system_call(SYS_CLOSE_RANGE, 0, UINT32_MAX, 0, 0, 0, 0) == 0)
        return;
    struct rlimit limit = {0};
    SYSTEM(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    for (rlim_t file = 0; file < limit.rlim_cur && file < MOST_FILES; file++)
        SYSTEM(close, file);
}

/* Each page that the program changes would otherwise be kept twice. `stack` and the thread's own block stay. */
static bool release_if_unused(const struct mapping *mapping, void *stack)
{
    const uintptr_t needed[] = {(uintptr_t)stack, ((uintptr_t *)stack)[0], ((uintptr_t *)stack)[1]};
    bool is_needed = false;
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        is_needed |= needed[i] >= (uintptr_t)mapping->start && needed[i] < (uintptr_t)mapping->end;
    if (rsinst_after(mapping->permissions, "rw-p") && !mapping->inode && !is_needed &&
        mapping->end - mapping->start >= LARGE_MAPPING)
        SYSTEM(madvise, mapping->start, mapping->end - mapping->start, MADV_DONTNEED);
    return true;
}

static void release_memory(const struct process *process, pthread_t thread_block)
{
    char line[160];
    rsinst_each_mapping(line, sizeof line, release_if_unused,
                        (uintptr_t[]){(uintptr_t)thread_block, (uintptr_t)process});
}

/* Returns early, and true, if a thread of the program ends that was the keeper's parent. */
static bool doze(struct timespec pause)
{
    const uint64_t wake_signal = UINT64_C(1) << (SIGUSR1 - 1);
    return SYSTEM(rt_sigtimedwait, &wake_signal, NULL, &pause, sizeof wake_signal) > 0;
}

static void watch(struct process *process, int image, pthread_t thread_block)
{
    struct timespec pause = {.tv_nsec = BEAT_NANOSECONDS};
    for (unsigned beat = 0; rsinst_image_is_held(image); beat++) {
        rsinst_stamp(process->header, &process->clock);
        rsinst_regions_retry(process->pool);
        if (beat == 1)
            release_memory(process, thread_block);
        if (*process->place.node_folder && beat % BEATS_PER_CHECK == BEATS_PER_CHECK - 1)
            rsinst_snapshot_refresh(&process->place, SNAPSHOT_SECONDS);
        rsinst_binaries_advance(&process->place);
        /* The lock may outlast the signal by a moment. */
        bool is_woken = doze(pause);
        pause.tv_nsec = is_woken                               ? BEAT_NANOSECONDS / 128
                        : pause.tv_nsec < BEAT_NANOSECONDS / 2 ? pause.tv_nsec * 2
                                                               : BEAT_NANOSECONDS;
    }
}

/* After exec, the kernel would tell the new program of the keeper's end by SIGCHLD. */
static void outlast_exec(const struct process *process, pthread_t thread_block)
{
    release_memory(process, thread_block);
    while (SYSTEM(getppid) == process->pid)
        doze((struct timespec){.tv_sec = 1});
}

static _Noreturn void keep(struct process *process, pthread_t thread_block, int *has_closed)
{
    /* Launchers and shells end a job by its process group. */
    SYSTEM(setsid);
    close_all_files();
    if (has_closed) {
        *has_closed = 1;
        SYSTEM(futex, has_closed, FUTEX_WAKE, 1);
    }
    SYSTEM(prctl, PR_SET_NAME, "rsinst-keeper");
    SYSTEM(prctl, PR_SET_PDEATHSIG, SIGUSR1);
    int folder = rsinst_open_image_folder();
    int image = rsinst_open(folder, process->place.image_name, O_RDONLY);
    SYSTEM(close, folder);
    SYSTEM(chdir, "/");

    watch(process, image, thread_block);
    /* On a file system without locks the process only seems to have ended. */
    if (SYSTEM(flock, image, LOCK_UN) == 0 && process->header->state == STATE_OPEN) {
        rsinst_stamp(process->header, &process->clock);
        process->header->state = STATE_DIED;
    }
    rsinst_binaries_finish(&process->place);
    if (*process->place.node_folder) {
        rsinst_snapshot_finish(&process->place);
        rsinst_snapshot_refresh(&process->place, 1);
    }
    SYSTEM(close, image);
    outlast_exec(process, thread_block);
    for (;;)
        SYSTEM(exit_group, 0);
}

void rsinst_keeper_start(struct process *process)
{
    /* An orphaned keeper becomes an ordinary child of whoever adopts it. */
    if (process->place.is_below_reaper || is_watched())
        return;
    /* A forked child has files of the program's own making, and closing one must take effect at once. */
    int *has_closed = process->generation > 1 ? rsinst_map(sizeof(int), MAP_SHARED | MAP_ANONYMOUS, -1, 0) : NULL;
    pthread_t thread_block = pthread_self();
    long keeper = SYSTEM(clone, 0, 0, 0, 0, 0);
    if (keeper == 0)
        keep(process, thread_block, has_closed);
    if (has_closed && keeper > 0)
        SYSTEM(futex, has_closed, FUTEX_WAIT, 0, &(struct timespec){.tv_sec = 1});
    if (has_closed)
        SYSTEM(munmap, has_closed, sizeof(int));
    process->keeper = keeper > 0 ? (int)keeper : 0;
}

void rsinst_keeper_stop(struct process *process)
{
    /* Only a child that has not been reaped is sure still to have that process id. */
    if (process->keeper && SYSTEM(wait4, process->keeper, NULL, __WCLONE | WNOHANG, NULL) == 0 &&
        SYSTEM(kill, process->keeper, SIGKILL) == 0)
        SYSTEM(wait4, process->keeper, NULL, __WCLONE, NULL);
    process->keeper = 0;
}
