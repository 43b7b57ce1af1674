/* How a process's image ends: at exit, when the last measured library is unloaded, or by exec and _exit. */
#include "core/ending.h"

#include "core/binaries.h"
#include "core/checksum.h"
#include "core/host.h"
#include "core/image.h"
#include "core/node/keeper.h"
#include "core/node/roster.h"
#include "core/place.h"
#include "core/usage.h"

#pragma GCC visibility push(default)
/* glibc passes the exit status as a second argument. on_exit does too, but a program may use that name. */
int __cxa_atexit(void (*handler)(void *, int), void *argument, void *module);
/* These sanitizers wrap the handler, and lose the status. */
extern void __tsan_init(void) __attribute__((weak));
extern void __msan_init(void) __attribute__((weak));
#pragma GCC visibility pop

static bool is_own_image(void)
{
    return rsinst_phase() == PHASE_MEASURING && rsinst_is_own_process();
}

static void note_exit(void *unused, int status)
{
    (void)unused;
    struct process *process = rsinst_process;
    struct guard guard = rsinst_guard_and_lock();
    process->exit_stage = EXIT_REACHED;
    if (is_own_image()) {
        process->header->exit_status = __tsan_init || __msan_init ? -1 : status & 0xff;
        if (process->copies == 0)
            rsinst_end_image(process);
    }
    rsinst_unguard(guard);
}

void rsinst_await_exit(void)
{
    /* A handler that is registered while the destructors run comes right after them. */
    int saved = errno;
    if (is_own_image() && rsinst_process->exit_stage == EXIT_NOT_SEEN && STAYS_LOADED &&
        __cxa_atexit(note_exit, NULL, NULL) == 0)
        rsinst_process->exit_stage = EXIT_AWAITED;
    errno = saved;
}

bool rsinst_after_destructors(void (*handler)(void *, int))
{
    /* Handlers run in reverse order. */
    rsinst_await_exit();
    int saved = errno;
    bool is_registered = rsinst_process->exit_stage == EXIT_AWAITED && __cxa_atexit(handler, NULL, NULL) == 0;
    errno = saved;
    return is_registered;
}

/* The keeper's looks are short, unless it is killed in one. */
static void keep_keeper_away(struct image_header *header)
{
    for (int try = 0; try < 1000; try++) {
        uint8_t turn = TURN_FREE;
        if (__atomic_compare_exchange_n(&header->own.turn, &turn, TURN_OVER, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED) ||
            turn == TURN_OVER)
            return;
        SYSTEM(nanosleep, &(struct timespec){.tv_nsec = 1000000});
    }
}

static bool note_if_deleted(const struct mapping *mapping, void *is_deleted)
{
    bool is_image = mapping->start == (char *)rsinst_process->header;
    if (is_image)
        *(bool *)is_deleted = rsinst_equal(rsinst_after_last(mapping->name, ' '), "(deleted)");
    return !is_image;
}

/* Its path also leads nowhere after chroot, or when the experiment has been renamed. */
static bool is_image_deleted(void)
{
    enum { LINE_SIZE = PATH_MAX + 128 };
    bool is_deleted = false;
    char *line = rsinst_allocate(LINE_SIZE);
    if (line)
        rsinst_each_mapping(line, LINE_SIZE, note_if_deleted, &is_deleted);
    return is_deleted;
}

/* The file has been deleted, and no keeper will deliver it. Returns a new one in the run's folder. */
static int restore_image(struct process *process)
{
    struct place *place = &process->place;
    const char *lost = place->is_on_node ? place->node_folder : place->run_folder;
    rsinst_make_run_folder(place, false);
    int file = rsinst_image_rewrite(process);
    if (file < 0)
        WARN(lost, " was deleted during the run, and the profile cannot be written again: ", rsinst_error_text(file));
    else
        WARN(lost, " was deleted during the run; the profile has been written again");
    return file;
}

/* Takes the last readings. At the very end of the process, nothing changes the file afterwards. */
static void close_image(struct process *process)
{
    struct image_header *header = process->header;
    const struct place *place = &process->place;
    rsinst_note_own_usage(header);
    rsinst_host_end(process);
    rsinst_stamp(header, &process->clock);

    bool is_in_care = place->is_on_node && header->own.is_taken_on;
    int file = is_in_care ? rsinst_reopen(process, place->node_folder, place->image_name)
                          : rsinst_open_in(rsinst_image_folder(place), place->image_name, O_RDWR);
    bool is_lost = file == -ENOENT && !is_in_care && is_image_deleted();
    if (is_lost)
        file = restore_image(process);
    /* Other threads run on until the very end, and what they write now must not spoil the checksum. */
    bool is_final = process->exit_stage == EXIT_REACHED && file >= 0 && (is_lost || rsinst_image_freeze(process, file));
    if (is_final && (is_lost || !place->is_on_node))
        rsinst_seal(file);
    SYSTEM(close, file);
}

void rsinst_end_image(struct process *process)
{
    process->header->state = STATE_EXITED;
    if (process->exit_stage == EXIT_AWAITED)
        return;
    const struct membership *own = &process->membership;
    bool is_member = own->held_page;
    keep_keeper_away(process->header);
    /* The keeper has nothing more to do for an image in the run's folder, and may end meanwhile. */
    int roster = is_member && !process->place.is_on_node ? rsinst_keeper_let_go(process) : -1;
    close_image(process);
    for (bool is_left = !own->roster; is_left;)
        is_left = rsinst_binaries_advance(&process->place);
    if (is_member)
        rsinst_keeper_await(process, own->held_page ? rsinst_keeper_let_go(process) : roster);
}

static void announce(int status, bool is_leaving)
{
    if (!is_own_image())
        return;
    struct guard guard = rsinst_guard();
    struct image_header *header = rsinst_process->header;
    rsinst_note_own_usage(header);
    rsinst_stamp(header, &rsinst_process->clock);
    header->exit_status = status;
    if (is_leaving || header->leaving > 0)
        __atomic_add_fetch(&header->leaving, is_leaving ? 1 : UINT32_MAX, __ATOMIC_RELAXED);
    rsinst_unguard(guard);
}

void rsinst_announce_end(bool is_leaving)
{
    announce(-1, is_leaving);
}

void rsinst_announce_exit(int status)
{
    announce(status & 0xff, true);
}
