/* The keeper's life. It is a process because a thread would die with the program, change what fork means, and make libc
 * take locks. It starts before `main`, when the program can neither see that nor has registered memory with a network
 * card, and it is nobody's child that is measured. */
#include "core/node/keeper.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "core/binaries.h"
#include "core/node/delivery.h"
#include "core/node/handouts.h"
#include "core/node/snapshot.h"

/* In nanoseconds. */
enum { BEAT = 100000000, SHORT_PAUSE = 5000000 };

enum { LARGE_MAPPING = 1024 * 1024, PATIENCE_SECONDS = 10 };

/* glibc's own name, which no program replaces and no tool intercepts. */
#pragma GCC visibility push(default)
int __sigaction(int number, const struct sigaction *action, struct sigaction *previous);
#pragma GCC visibility pop

/* Returns whether the keeper's work is over. It then holds the lock of changes, so that nobody joins before it has
 * gone. */
static bool make_round(struct keeper *keeper, bool is_prompt)
{
    struct roster *roster = keeper->roster;
    rsinst_members_inspect(keeper, is_prompt);
    long error = rsinst_deliver(keeper);
    roster->error = (int)(error ? error : keeper->skipped);
    rsinst_members_dismiss(keeper, false);
    while (rsinst_binaries_advance(keeper->place) && keeper->living == 0)
        roster->progress++;
    bool is_over = keeper->living == 0 && rsinst_nanoseconds(CLOCK_MONOTONIC) >= keeper->await_until;
    if (is_over) {
        rsinst_lock(keeper->file, F_OFD_SETLKW, F_WRLCK, LOCK_OF_CHANGES, 1);
        is_over = keeper->met == roster->members && !rsinst_is_locked(keeper->file, LOCK_OF_MEMBERS, 0);
        if (!is_over) {
            rsinst_lock(keeper->file, F_OFD_SETLK, F_UNLCK, LOCK_OF_CHANGES, 1);
        } else if (!roster->error) {
            /* If it has been deleted, another roster may have its place. */
            struct stat facts = {0};
            if (SYSTEM(fstat, keeper->file, &facts) == 0 && facts.st_nlink > 0)
                rsinst_remove_node_folder(keeper->folder, AT_FDCWD, keeper->place->node_folder);
            rsinst_remove_handouts();
            __atomic_store_n(&roster->is_closed, true, __ATOMIC_RELEASE);
        }
    }
    __atomic_add_fetch(&roster->rounds, 1, __ATOMIC_RELEASE);
    SYSTEM(futex, &roster->rounds, FUTEX_WAKE, INT_MAX);
    return is_over;
}

/* Returns early, and true, when no member is left. */
static bool wait_for_members(const struct keeper *keeper, int64_t nanoseconds)
{
    /* The timer repeats, in case its first signal comes before the wait. */
    struct itimerval timer = {{0, BEAT / 10000}, {nanoseconds / 1000000000, nanoseconds % 1000000000 / 1000 | 1}};
    SYSTEM(setitimer, ITIMER_REAL, &timer, NULL);
    bool have_ended = rsinst_lock(keeper->file, F_OFD_SETLKW, F_RDLCK, LOCK_OF_MEMBERS, 0);
    rsinst_lock(keeper->file, F_OFD_SETLK, F_UNLCK, LOCK_OF_MEMBERS, 0);
    SYSTEM(setitimer, ITIMER_REAL, &(struct itimerval){0}, NULL);
    return have_ended;
}

static void interrupt(int number)
{
    (void)number;
}

static void let_timer_interrupt(void)
{
    const uint64_t others = ~(UINT64_C(1) << (SIGALRM - 1));
    __sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &others, NULL, sizeof others);
}

/* Each page that the program changes would otherwise be kept twice. */
static bool release_if_unused(const struct mapping *mapping, void *needed)
{
    const struct keeper *keeper = *(const struct keeper **)needed;
    bool is_needed = false;
    for (const char **address = needed; *address; address++)
        is_needed |= *address >= mapping->start && *address < mapping->end;
    EACH_MEMBER (member, keeper)
        is_needed |= member->known.bytes >= mapping->start && member->known.bytes < mapping->end;
    if (rsinst_after(mapping->permissions, "rw-p") && !mapping->inode && !is_needed &&
        mapping->end - mapping->start >= LARGE_MAPPING)
        SYSTEM(madvise, mapping->start, mapping->end - mapping->start, MADV_DONTNEED);
    return true;
}

/* A short run is over before this would pay. */
static void settle_in(struct keeper *keeper, struct process *process, const void *thread_block)
{
    const void *needed[] = {keeper, process, thread_block, keeper->members.bytes, NULL};
    for (unsigned slot = 0; slot < SNAPSHOT_SLOTS; slot++)
        rsinst_release(&keeper->page_sums[slot]);
    char line[160];
    rsinst_each_mapping(line, sizeof line, release_if_unused, needed);

    /* It has the processor of the rank that started it. */
    uint64_t everywhere[64];
    for (size_t i = 0; i < COUNT_OF(everywhere); i++)
        everywhere[i] = UINT64_MAX;
    SYSTEM(sched_setaffinity, 0, sizeof everywhere, everywhere);
    struct rlimit limit = {0};
    SYSTEM(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    limit.rlim_cur = limit.rlim_max;
    SYSTEM(prlimit64, 0, RLIMIT_NOFILE, &limit, NULL);
}

static struct keeper keeper_of(struct process *process, int file)
{
    int folder = rsinst_open(AT_FDCWD, process->place.node_folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    return (struct keeper){&process->place, process->membership.roster, folder, file, .snapshot = -1, .trace = -1};
}

static int keep(struct process *process, int file, void *thread_block)
{
    SYSTEM(chdir, "/");
    let_timer_interrupt();
    struct keeper keeper = keeper_of(process, file);
    keeper.roster->keeper_pid = (int)SYSTEM(getpid);
    keeper.roster->keeper_files = file + 1;
    if (rsinst_may_have_rosters(keeper.place->node_parent, 1))
        rsinst_remove_abandoned_folders(keeper.place->node_parent);
    /* Its starter has yet to enrol. */
    rsinst_lock(keeper.file, F_OFD_SETLKW, F_WRLCK, LOCK_OF_CHANGES, 1);
    rsinst_lock(keeper.file, F_OFD_SETLK, F_UNLCK, LOCK_OF_CHANGES, 1);

    for (bool is_prompt = false, has_settled = false;;) {
        int64_t began = rsinst_nanoseconds(CLOCK_MONOTONIC), used = rsinst_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
        if (make_round(&keeper, is_prompt))
            return 0;
        /* However large the profiles, it takes no more than a quarter of a processor. */
        int64_t rest = 3 * (rsinst_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - used);
        int64_t left = began + BEAT - rsinst_nanoseconds(CLOCK_MONOTONIC);
        if (keeper.living == 0)
            SYSTEM(nanosleep, &(struct timespec){.tv_nsec = SHORT_PAUSE});
        bool have_ended = wait_for_members(&keeper, left > rest ? left : rest);
        is_prompt = have_ended && left > 0;
        if (!have_ended && !has_settled)
            settle_in(&keeper, process, thread_block);
        has_settled |= !have_ended;
    }
}

void rsinst_keeper_start(struct process *process, struct orphan *keeper)
{
    const struct membership *own = &process->membership;
    *keeper = (struct orphan){.has_started = own->roster && rsinst_is_locked(own->file, LOCK_OF_KEEPER, 1)};
    if (!own->roster || keeper->has_started ||
        !rsinst_may_start_orphan(process, process->place.is_child && rsinst_is_locked(own->file, LOCK_OF_MEMBERS, 0)))
        return;
    int file = rsinst_open(own->folder, ROSTER_NAME, O_RDWR);
    if (rsinst_lock(file, F_OFD_SETLK, F_WRLCK, LOCK_OF_KEEPER, 1)) {
        *keeper = (struct orphan){keep, process, file, .argument = (void *)rsinst_at(pthread_self())};
        rsinst_begin_orphan(keeper);
    }
    SYSTEM(close, file);
}

/* The caller has the keeper's lock. */
static void stand_in_for_keeper(struct process *process, int file)
{
    struct keeper keeper = keeper_of(process, file);
    make_round(&keeper, false);
    rsinst_members_dismiss(&keeper, true);
    rsinst_snapshot_close(&keeper, false);
    rsinst_release(&keeper.members);
    rsinst_release(&keeper.images);
    rsinst_release(&keeper.parcel);
    SYSTEM(close, keeper.folder);
    rsinst_remove_abandoned_folders(keeper.place->node_parent);
}

/* A scheduler kills the keeper as soon as the last rank has gone, and the executable is busy while it lives. Returns
 * false if it has stopped making progress. */
static bool wait_for_keeper(struct process *process, int file)
{
    struct roster *roster = process->membership.roster;
    uint32_t first = __atomic_load_n(&roster->rounds, __ATOMIC_ACQUIRE), progress = 0;
    for (int64_t deadline = 0;;) {
        uint32_t rounds = __atomic_load_n(&roster->rounds, __ATOMIC_ACQUIRE);
        bool is_closed = __atomic_load_n(&roster->is_closed, __ATOMIC_ACQUIRE);
        bool has_lock = rsinst_lock(file, is_closed ? F_OFD_SETLKW : F_OFD_SETLK, F_WRLCK, LOCK_OF_KEEPER, 1);
        if (has_lock && !roster->is_closed)
            stand_in_for_keeper(process, file);
        /* The first round to end may have begun too early. */
        if (has_lock || is_closed || rounds - first >= 2)
            return true;
        int64_t now = rsinst_nanoseconds(CLOCK_MONOTONIC);
        if (!deadline || progress != __atomic_load_n(&roster->progress, __ATOMIC_RELAXED))
            deadline = now + PATIENCE_SECONDS * INT64_C(1000000000);
        progress = __atomic_load_n(&roster->progress, __ATOMIC_RELAXED);
        if (now > deadline)
            return false;
        SYSTEM(futex, &roster->rounds, FUTEX_WAIT, rounds, &(struct timespec){.tv_nsec = SHORT_PAUSE});
    }
}

static void warn_of_delivery(const struct process *process, bool has_finished)
{
    const struct roster *roster = process->membership.roster;
    const struct place *place = &process->place;
    if (!has_finished)
        WARN("the file system of ", place->run_folder, " does not answer; the end of the run may be missing there");
    else if (roster->error)
        WARN("cannot write to ", place->run_folder, ": ", rsinst_error_text(roster->error), "; the profile stays in ",
             place->node_folder, " until the next measured run on this node");
    else if (roster->was_deleted)
        WARN(place->run_folder, " was deleted during the run; what this node still had is there again");
    else if (roster->trace_error)
        WARN("cannot extend the trace in ", place->run_folder, ": ", rsinst_error_text(roster->trace_error));
}

int rsinst_keeper_let_go(struct process *process)
{
    struct membership *own = &process->membership;
    /* The keeper may remove the roster as soon as the lock has gone. */
    int file = rsinst_roster_reopen(process);
    rsinst_lock(file, F_OFD_SETLK, F_RDLCK, LOCK_OF_LEAVING, 1);
    SYSTEM(munmap, own->held_page, 1);
    own->held_page = NULL;
    return file;
}

void rsinst_keeper_await(struct process *process, int file)
{
    const struct membership *own = &process->membership;
    bool is_on_node = process->place.is_on_node;
    bool is_last = file >= 0 && !rsinst_is_locked(file, LOCK_OF_MEMBERS, 0);
    bool is_last_rank = !process->place.is_child && !rsinst_is_locked(file, LOCK_OF_RANKS, 1);
    bool has_keeper = file < 0 ? own->roster->keeper_pid : rsinst_is_locked(file, LOCK_OF_KEEPER, 1);
    if (is_last || (is_on_node && (file < 0 ? has_keeper : is_last_rank || !has_keeper))) {
        bool has_finished = wait_for_keeper(process, file);
        if (is_on_node)
            warn_of_delivery(process, has_finished);
    }
    rsinst_lock(file, F_OFD_SETLK, F_UNLCK, 0, 0);
    SYSTEM(close, file);
}
