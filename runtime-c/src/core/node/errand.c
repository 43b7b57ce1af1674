/* Leaves the waiting to a copy of the process, unless the experiment is sure to be on a disk of the node's own. Asking
 * the file system itself for its kind could hang too. */
#include "core/node/errand.h"

#include <linux/futex.h>
#include <signal.h>

#include "core/node/orphan.h"
#include "core/proc.h"
#include "rsinst_text.h"

/* A busy server must have time, since only it knows which ranks an earlier run of the launch has had. */
enum { PATIENCE_SECONDS = 2 };

/* Whether a path lies in a folder that is spelled as in the list of mounts. */
static bool is_below(const char *path, const char *folder)
{
    const char *start = path;
    while (*folder && *folder != ' ') {
        bool is_escaped = *folder == '\\' && folder[1] && folder[2] && folder[3];
        if (*path++ != (is_escaped ? (folder[1] - '0') * 64 + (folder[2] - '0') * 8 + folder[3] - '0' : *folder))
            return false;
        folder += is_escaped ? 4 : 1;
    }
    return *path == '/' || path == start + 1;
}

struct survey {
    const char *path;
    bool has_local;
    bool has_other;
};

/* A line reads "SOURCE FOLDER TYPE OPTIONS". */
static bool look_at_mount(const char *line, void *context)
{
    static const char local_types[][9] = {"ext2 ", "ext3 ", "ext4 ",  "xfs ",     "btrfs ",
                                          "zfs ",  "f2fs ", "tmpfs ", "overlay ", "rootfs "};
    struct survey *survey = context;
    const char *folder = rsinst_field(line, 1);
    if (!is_below(survey->path, folder))
        return true;
    bool is_local = false;
    for (size_t i = 0; i < COUNT_OF(local_types); i++)
        is_local |= rsinst_after(rsinst_field(folder, 1), local_types[i]) != NULL;
    survey->has_local |= is_local;
    survey->has_other |= !is_local;
    return is_local;
}

/* Whether the path may lead elsewhere than it reads. It is not followed beyond the first link. */
static bool has_detour(char *path)
{
    bool has_one = *path != '/';
    for (char *c = path; !has_one && *c; c++) {
        if (*c != '/')
            continue;
        has_one = rsinst_after(c, "//") || rsinst_after(c, "/./") || rsinst_after(c, "/../");
        char target;
        *c = '\0';
        has_one |= c != path && SYSTEM(readlinkat, AT_FDCWD, path, &target, 1) > 0;
        *c = '/';
    }
    return has_one;
}

/* Whether the kernel remembers the path's folder as being on the root file system, without which no process would
 * start. The call asks no file system, and is known since Linux 5.12. */
static bool is_known_on_root(char *path)
{
    enum { SYS_OPENAT2 = 437, WITHIN_MOUNT = 1, FROM_CACHE = 0x20 };
    const uint64_t how[] = {O_PATH | O_CLOEXEC, 0, WITHIN_MOUNT | FROM_CACHE};
    char *last_slash = (char *)rsinst_after_last(path, '/') - 1;
    *last_slash = '\0';
    long file = rsinst_system_call(SYS_OPENAT2, AT_FDCWD, (long)path, (long)how, sizeof how, 0, 0);
    *last_slash = '/';
    SYSTEM(close, file);
    return file >= 0;
}

static bool is_surely_local(char *path)
{
    if (*path == '/' && is_known_on_root(path))
        return true;
    struct survey survey = {path, false, false};
    char line[512];
    rsinst_each_line(rsinst_open_process_file(0, "mounts"), line, sizeof line, look_at_mount, &survey);
    return survey.has_local && !survey.has_other && !has_detour(path);
}

/* Shared with the copy. */
struct order {
    errand *run;
    void *argument;
    long result;
    uint32_t is_done; /* a futex */
};

static int carry_out(struct process *process, int file, void *argument)
{
    (void)file;
    struct order *order = argument;
    /* Most such waits end with a kill, and the answer is of no use any more. */
    struct sigevent request = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    int timer = 0;
    SYSTEM(timer_create, CLOCK_MONOTONIC, &request, &timer);
    SYSTEM(timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_sec = PATIENCE_SECONDS}, NULL);
    order->result = order->run(process, order->argument);
    __atomic_store_n(&order->is_done, true, __ATOMIC_RELEASE);
    SYSTEM(futex, &order->is_done, FUTEX_WAKE, 1);
    return 0;
}

static long await_result(struct order *order)
{
    const int64_t second = 1000000000, end = rsinst_nanoseconds(CLOCK_MONOTONIC) + PATIENCE_SECONDS * second;
    const struct timespec deadline = {end / second, end % second};
    while (!__atomic_load_n(&order->is_done, __ATOMIC_ACQUIRE)) {
        if (rsinst_nanoseconds(CLOCK_MONOTONIC) >= end)
            return -ETIMEDOUT;
        SYSTEM(futex, &order->is_done, FUTEX_WAIT_BITSET, false, &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
    }
    return order->result;
}

long rsinst_run_errand(struct process *process, errand *run, void *argument, int kept)
{
    struct place *place = &process->place;
    /* Without a keeper the profile must lie in the run's folder, however long that takes. */
    if (place->storage == STORAGE_DIRECT || !*place->node_parent || !rsinst_may_start_orphan(process, false))
        return run(process, argument);
    if (place->reach == REACH_UNKNOWN)
        place->reach = is_surely_local(place->run_folder) ? REACH_LOCAL : REACH_FAR;
    if (place->reach == REACH_SILENT)
        return -ETIMEDOUT;
    struct order *order = place->reach == REACH_FAR ? rsinst_map(PAGE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) : NULL;
    if (!order)
        return run(process, argument);
    *order = (struct order){run, argument, 0, false};
    struct orphan copy = {carry_out, process, kept, .argument = order};
    rsinst_begin_orphan(&copy);
    long result = rsinst_await_orphan(&copy) ? await_result(order) : run(process, argument);
    SYSTEM(munmap, order, PAGE);
    if (result == -ETIMEDOUT)
        place->reach = REACH_SILENT;
    return result;
}
