/* The folder and the roster of a run on this node. */
#include "core/node/roster.h"

#include <sys/stat.h>

#include "core/binaries.h"
#include "core/place.h"

#define FOLDER_PREFIX "rsinst-node-"

bool rsinst_lock(int file, int command, int type, uint64_t first, uint64_t count)
{
    struct flock lock = {.l_type = (short)type, .l_start = (off_t)first, .l_len = (off_t)count};
    return SYSTEM(fcntl, file, command, &lock) == 0;
}

bool rsinst_is_locked(int file, uint64_t first, uint64_t count)
{
    /* The keeper waits for the members by a shared lock, which must not pass for one of theirs. */
    struct flock lock = {
        .l_type = first == LOCK_OF_RANKS ? F_WRLCK : F_RDLCK, .l_start = (off_t)first, .l_len = (off_t)count};
    return SYSTEM(fcntl, file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

const char *rsinst_node_parent(void)
{
    const char *parents[] = {"/dev/shm", rsinst_variable("TMPDIR"), "/tmp"};
    for (size_t i = 0; i < COUNT_OF(parents); i++)
        if (parents[i] && *parents[i] == '/' && rsinst_length(parents[i]) < LONGEST_NODE_PARENT &&
            SYSTEM(faccessat, AT_FDCWD, parents[i], W_OK) == 0 && !rsinst_is_remote(parents[i]))
            return parents[i];
    return "";
}

bool rsinst_may_have_rosters(const char *node_parent, unsigned known)
{
    /* A folder has two links and one for each folder in it, or always one. */
    struct stat facts = {0};
    SYSTEM(newfstatat, AT_FDCWD, node_parent, &facts, 0);
    return facts.st_nlink != 2 + known;
}

static bool name_folder(struct place *place)
{
    struct text text = TEXT_IN(place->node_folder);
    if (!*place->node_parent)
        return false;
    rsinst_append_host(&text);
    uint64_t key = rsinst_hash_text(HASH_START + (uint64_t)SYSTEM(geteuid), FINGERPRINT);
    key = rsinst_hash_text(rsinst_hash_text(key, place->node_folder), place->run_folder);
    text = TEXT_IN(place->node_folder);
    APPEND(&text, place->node_parent, "/" FOLDER_PREFIX);
    rsinst_append_number(&text, key, 16);
    return true;
}

bool rsinst_roster_exists(struct place *place)
{
    return name_folder(place) && rsinst_exists(AT_FDCWD, place->node_folder);
}

/* The parent is open to all, so someone else may have taken the name. */
static int open_own_folder(int parent, const char *path)
{
    int folder = rsinst_open(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    struct stat facts = {0};
    if (folder < 0 || (SYSTEM(fstat, folder, &facts) == 0 && facts.st_uid == SYSTEM(geteuid)))
        return folder;
    SYSTEM(close, folder);
    return -EACCES;
}

/* A mapping keeps its open file's locks, so this one, which children inherit, has an open file of its own. */
static struct roster *map_roster(int folder, const struct stat *facts)
{
    static const struct roster empty;
    int file = rsinst_open(folder, ROSTER_NAME, O_RDWR);
    bool has_room = facts->st_size >= (off_t)sizeof empty || rsinst_write_at(file, &empty, sizeof empty, 0) == 0;
    struct roster *roster = has_room ? rsinst_map(sizeof empty, MAP_SHARED, file, 0) : NULL;
    SYSTEM(close, file);
    if (roster && !roster->founded)
        roster->founded = rsinst_nanoseconds(CLOCK_REALTIME);
    return roster;
}

static long try_to_enter(struct membership *own, const char *path)
{
    long made = SYSTEM(mkdirat, AT_FDCWD, path, 0700);
    if (made != 0 && made != -EEXIST)
        return -EACCES;
    own->folder = open_own_folder(AT_FDCWD, path);
    own->file = own->folder < 0 ? own->folder : rsinst_open(own->folder, ROSTER_NAME, O_RDWR | O_CREAT);
    if (own->file < 0)
        return own->file;
    struct stat facts = {0};
    if (!rsinst_lock(own->file, F_OFD_SETLKW, F_WRLCK, LOCK_OF_CHANGES, 1) || SYSTEM(fstat, own->file, &facts) != 0)
        return -ENOLCK;
    if (facts.st_nlink == 0)
        return -ENOENT;
    if (!own->roster || own->roster->is_closed || own->inode != facts.st_ino)
        own->roster = map_roster(own->folder, &facts);
    own->inode = facts.st_ino;
    if (!own->roster && facts.st_size == 0)
        rsinst_remove_node_folder(own->folder, AT_FDCWD, path);
    return own->roster ? 0 : -ENOSPC;
}

static void close_files(struct membership *own)
{
    /* Closing alone would leave the lock with a child that another thread has just forked. */
    rsinst_lock(own->file, F_OFD_SETLK, F_UNLCK, LOCK_OF_CHANGES, 1);
    SYSTEM(close, own->file);
    SYSTEM(close, own->folder);
    own->file = own->folder = -1;
}

struct roster *rsinst_roster_enter(struct process *process)
{
    struct membership *own = &process->membership;
    own->held_page = NULL;
    own->file = own->folder = -1;
    /* The last member to end may remove the folder between any two steps. */
    long error = name_folder(&process->place) ? -ENOENT : -EACCES;
    for (int try = 0; error == -ENOENT && try < 100; try++)
        if ((error = try_to_enter(own, process->place.node_folder)))
            close_files(own);
    if (error) {
        own->roster = NULL;
        *process->place.node_folder = '\0';
    }
    return own->roster;
}

void rsinst_append_member_name(struct text *text, const struct roster *roster, uint32_t number, const char *ending)
{
    rsinst_append_number(text, (uint64_t)roster->founded, 16);
    APPEND(text, "-");
    rsinst_append_number(text, number, 10);
    APPEND(text, ending);
}

/* The node's folder has only a link to an image in the run's folder. */
static bool link_to_image(const struct process *process)
{
    const struct membership *own = &process->membership;
    char name[MEMBER_NAME_SIZE];
    struct text text = TEXT_IN(name);
    rsinst_append_member_name(&text, own->roster, own->roster->members, ".profile");
    /* The path would take too much of a small stack. */
    char *run_folder = (char *)process->place.run_folder;
    size_t length = rsinst_length(run_folder);
    struct text path = rsinst_text(run_folder + length, sizeof process->place.run_folder - length);
    APPEND(&path, "/", process->place.image_name);
    long error = SYSTEM(symlinkat, run_folder, own->folder, name);
    if (error == -EEXIST && SYSTEM(unlinkat, own->folder, name, 0) == 0)
        error = SYSTEM(symlinkat, run_folder, own->folder, name);
    run_folder[length] = '\0';
    return !error;
}

void rsinst_roster_enrol(struct process *process)
{
    struct membership *own = &process->membership;
    if (!own->roster)
        return;
    uint32_t number = own->roster->members;
    __atomic_store_n(&process->header->own.member, number, __ATOMIC_RELAXED);
    __atomic_store_n(&process->header->own.turn, TURN_FREE, __ATOMIC_RELEASE);
    if (!process->header->own.is_on_node && !link_to_image(process))
        return;
    /* A lock lasts as long as a mapping of the same open file does. This mapping goes at exit, at exec and in a crash,
     * and no child inherits it. */
    int file = rsinst_open(own->folder, ROSTER_NAME, O_RDWR);
    own->held_page = rsinst_map(1, MAP_SHARED, file, 0);
    if (own->held_page) {
        SYSTEM(madvise, own->held_page, 1, MADV_DONTFORK);
        rsinst_lock(file, F_OFD_SETLKW, F_WRLCK, LOCK_OF_MEMBERS + (uint64_t)number, 1);
        if (!process->place.is_child)
            rsinst_lock(file, F_OFD_SETLK, F_RDLCK, LOCK_OF_RANKS, 1);
        __atomic_store_n(&own->roster->members, number + 1, __ATOMIC_RELEASE);
    }
    SYSTEM(close, file);
}

void rsinst_roster_leave(struct process *process)
{
    struct membership *own = &process->membership;
    if (!own->roster || own->file < 0)
        return;
    if (own->roster->members == 0) {
        own->roster->is_closed = true;
        rsinst_remove_node_folder(own->folder, AT_FDCWD, process->place.node_folder);
    }
    close_files(own);
}

static int open_through_keeper(const struct roster *roster, const char *name)
{
    for (int file = 0; roster && file < roster->keeper_files; file++) {
        char link[48], target[512] = {0};
        struct text text = TEXT_IN(link);
        APPEND(&text, "/proc/");
        rsinst_append_number(&text, (uint64_t)roster->keeper_pid, 10);
        APPEND(&text, "/fd/");
        rsinst_append_number(&text, (uint64_t)file, 10);
        SYSTEM(readlinkat, AT_FDCWD, link, target, sizeof target - 1);
        const char *rest = rsinst_after(rsinst_after_last(target, '/'), name);
        if (rest && (!*rest || rsinst_equal(rest, " (deleted)")))
            return rsinst_open(AT_FDCWD, link, O_RDWR);
    }
    return -ENOENT;
}

int rsinst_reopen(const struct process *process, const char *folder, const char *name)
{
    int file = rsinst_open_in(folder, name, O_RDWR);
    return file == -ENOENT ? open_through_keeper(process->membership.roster, name) : file;
}

int rsinst_roster_reopen(const struct process *process)
{
    const struct membership *own = &process->membership;
    for (int try = 0; try < 2; try++) {
        int file = try == 0 ? rsinst_open_in(process->place.node_folder, ROSTER_NAME, O_RDWR)
                            : open_through_keeper(own->roster, ROSTER_NAME);
        struct stat facts = {0};
        if (SYSTEM(fstat, file, &facts) == 0 && facts.st_ino == own->inode)
            return file;
        SYSTEM(close, file);
    }
    return -ENOENT;
}

static void remove_unless_roster(int folder, const char *name, void *unused)
{
    (void)unused;
    if (*name != '.' && !rsinst_equal(name, ROSTER_NAME))
        SYSTEM(unlinkat, folder, name, 0);
}

void rsinst_remove_node_folder(int folder, int parent, const char *path)
{
    rsinst_binaries_forget(folder);
    /* The roster goes last, because the next process may make a new one at once. */
    rsinst_each_entry(folder, remove_unless_roster, NULL);
    SYSTEM(unlinkat, folder, ROSTER_NAME, 0);
    SYSTEM(unlinkat, parent, path, AT_REMOVEDIR);
}

static void remove_if_abandoned(int parent, const char *name, void *unused)
{
    (void)unused;
    int folder = rsinst_after(name, FOLDER_PREFIX) ? open_own_folder(parent, name) : -1;
    if (folder < 0)
        return;
    int file = rsinst_open(folder, ROSTER_NAME, O_RDWR | O_CREAT);
    struct stat facts = {0};
    if (rsinst_lock(file, F_OFD_SETLK, F_WRLCK, 0, 0) && SYSTEM(fstat, file, &facts) == 0 && facts.st_nlink > 0)
        rsinst_remove_node_folder(folder, parent, name);
    SYSTEM(close, file);
    SYSTEM(close, folder);
}

void rsinst_remove_abandoned_folders(const char *node_parent)
{
    int parent = rsinst_open(AT_FDCWD, node_parent, O_RDONLY | O_DIRECTORY);
    rsinst_each_entry(parent, remove_if_abandoned, NULL);
    SYSTEM(close, parent);
}
