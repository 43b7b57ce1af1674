/* Storage on the node, and the snapshots that bring it to the run's folder. */
#include "core/snapshot.h"

#include <dirent.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "core/binaries.h"
#include "core/image.h"
#include "core/place.h"
#include "rsinst_text.h"

/* A link in the node's folder. Its text names the snapshot, and its time is that of the last one. */
#define STAMP ".snapshot"

enum { COPY_CHUNK = 256 * 1024 };

static int lock_folder(int flags)
{
    int folder = rsinst_open_image_folder();
    if (folder < 0)
        return folder;
    struct stat facts = {0};
    SYSTEM(fstat, folder, &facts);
    /* The parent is open to all, so someone else may have taken the name. */
    long error = facts.st_uid == SYSTEM(geteuid) ? SYSTEM(flock, folder, LOCK_EX | flags) : -EACCES;
    SYSTEM(fstat, folder, &facts);
    if (!error && facts.st_nlink == 0)
        error = -ENOENT;
    if (error)
        SYSTEM(close, folder);
    return error ? (int)error : folder;
}

int rsinst_snapshot_enter(const struct place *place)
{
    /* The last process to end may remove the folder between the two steps. */
    int folder = -ENOENT;
    for (int try = 0; folder == -ENOENT && try < 100; try++) {
        SYSTEM(mkdirat, AT_FDCWD, place->node_folder, 0700);
        folder = lock_folder(0);
    }
    return folder;
}

void rsinst_snapshot_leave(int folder)
{
    /* Closing alone would leave the lock with a child that another thread has just forked. */
    SYSTEM(flock, folder, LOCK_UN);
    SYSTEM(close, folder);
}

/* Calls `visit` for each image until it returns something other than 0, and returns that. */
static long each_image(int folder, long (*visit)(int folder, const char *name, void *context), void *context)
{
    _Alignas(struct dirent64) char entries[2048] = {0};
    long result = SYSTEM(lseek, folder, 0, SEEK_SET);
    for (long size; result == 0 && (size = SYSTEM(getdents64, folder, entries, sizeof entries)) > 0;) {
        for (const char *entry = entries; result == 0 && entry < entries + size;) {
            const char *name = entry + offsetof(struct dirent64, d_name);
            result = *name == '.' ? 0 : visit(folder, name, context);
            entry += *(const unsigned short *)(entry + offsetof(struct dirent64, d_reclen));
        }
    }
    return result;
}

static bool read_header(int file, struct image_header *header)
{
    return SYSTEM(pread64, file, header, sizeof *header, 0) == sizeof *header && header->magic[7];
}

static long is_running(int folder, const char *name, void *unused)
{
    (void)unused;
    struct image_header header = {0};
    int file = rsinst_open(folder, name, O_RDONLY);
    bool running = read_header(file, &header) && header.state == STATE_OPEN && rsinst_image_is_held(file);
    SYSTEM(close, file);
    return running;
}

static long remove_image(int folder, const char *name, void *unused)
{
    (void)unused;
    SYSTEM(unlinkat, folder, name, 0);
    return 0;
}

struct bundle {
    int file;
    uint64_t size;
    char *chunk;
};

static long append_image(int folder, const char *name, void *context)
{
    struct bundle *bundle = context;
    struct image_header header = {0};
    int file = rsinst_open(folder, name, O_RDONLY);
    long error = file < 0 ? file : 0;
    if (read_header(file, &header)) {
        /* The header is written as it was read, because a live image's length grows meanwhile. */
        error = rsinst_write_at(bundle->file, &header, sizeof header, bundle->size);
        for (uint64_t done = sizeof header; !error && done < header.length;) {
            uint64_t left = header.length - done;
            long size = SYSTEM(pread64, file, bundle->chunk, left < COPY_CHUNK ? left : COPY_CHUNK, done);
            error = size > 0 ? rsinst_write_at(bundle->file, bundle->chunk, (size_t)size, bundle->size + done) : -EIO;
            done += (uint64_t)size;
        }
        bundle->size += header.length;
    }
    SYSTEM(close, file);
    return error;
}

static long write_bundle(int folder, int run_folder, const char *name)
{
    struct bundle bundle = {.file = rsinst_open(run_folder, name, O_WRONLY | O_CREAT | O_TRUNC)};
    if (bundle.file < 0)
        return bundle.file;
    bundle.chunk = rsinst_map(COPY_CHUNK, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long error = bundle.chunk ? each_image(folder, append_image, &bundle) : -ENOMEM;
    if (bundle.chunk)
        SYSTEM(munmap, bundle.chunk, COPY_CHUNK);
    /* A network file system may report a full disk only now. */
    long closed = SYSTEM(close, bundle.file);
    return error ? error : closed;
}

/* Until the final snapshot, a link beside it leads a reader on this node to the images themselves. */
static long send_snapshot(const struct place *place, int folder, bool is_final)
{
    char hidden_name[sizeof place->image_name + 1] = ".", link_name[sizeof hidden_name + 8];
    const char *name = hidden_name + 1;
    SYSTEM(symlinkat, place->image_name, folder, STAMP);
    SYSTEM(utimensat, folder, STAMP, NULL, AT_SYMLINK_NOFOLLOW);
    long error = SYSTEM(readlinkat, folder, STAMP, name, sizeof hidden_name - 2);
    if (error < 0)
        return error;
    struct text link = TEXT_IN(link_name);
    APPEND(&link, hidden_name, ".node");

    int run_folder = rsinst_open(AT_FDCWD, place->run_folder, O_RDONLY | O_DIRECTORY);
    if (run_folder < 0)
        return run_folder;
    error = write_bundle(folder, run_folder, hidden_name);
    if (error)
        SYSTEM(unlinkat, run_folder, hidden_name, 0);
    else
        error = SYSTEM(renameat2, run_folder, hidden_name, run_folder, name, 0);
    if (is_final && !error)
        SYSTEM(unlinkat, run_folder, link_name, 0);
    else
        SYSTEM(symlinkat, place->node_folder, run_folder, link_name);
    SYSTEM(close, run_folder);
    return error;
}

void rsinst_snapshot_refresh(const struct place *place, int seconds)
{
    int folder = lock_folder(LOCK_NB);
    if (folder < 0)
        return;
    struct stat stamp = {0};
    SYSTEM(newfstatat, folder, STAMP, &stamp, AT_SYMLINK_NOFOLLOW);
    if (rsinst_nanoseconds(CLOCK_REALTIME) / 1000000000 - stamp.st_mtime >= seconds)
        send_snapshot(place, folder, false);
    rsinst_snapshot_leave(folder);
}

void rsinst_snapshot_start(const struct place *place)
{
    rsinst_snapshot_refresh(place, 24 * 3600);
}

long rsinst_snapshot_finish(const struct place *place)
{
    int folder = lock_folder(0);
    if (folder < 0)
        return 0;
    long error = 0;
    if (!each_image(folder, is_running, NULL)) {
        error = send_snapshot(place, folder, true);
        /* Where the user has deleted the experiment, there is nothing to keep the images for. */
        if (!error || error == -ENOENT) {
            error = each_image(folder, remove_image, NULL);
            rsinst_binaries_forget(folder);
            SYSTEM(unlinkat, folder, STAMP, 0);
            SYSTEM(unlinkat, AT_FDCWD, place->node_folder, AT_REMOVEDIR);
        }
    }
    rsinst_snapshot_leave(folder);
    return error;
}
