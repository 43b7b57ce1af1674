/* The snapshot file. A snapshot goes into a slot that holds none that is still needed, and its entry follows it. What
 * has been written outlasts the writer in the kernel's cache, so nothing is left to do when the keeper is killed. */
#include "core/node/snapshot.h"

#include <sys/file.h>

#include "core/checksum.h"
#include "core/place.h"

/* Rewriting a few pages that have not changed is cheaper than another call. */
enum { LARGEST_GAP = 32 * PAGE, MOST_NAMES = 1000 };

static void append_file_name(struct text *text, const struct keeper *keeper, const char *ending)
{
    APPEND(text, keeper->place->run_folder, "/", keeper->roster->delivery.name, ending);
}

int rsinst_open_delivered(const struct keeper *keeper, const char *ending, int flags)
{
    char path[sizeof keeper->place->run_folder + sizeof keeper->roster->delivery.name];
    struct text text = TEXT_IN(path);
    append_file_name(&text, keeper, ending);
    return rsinst_open(AT_FDCWD, path, flags);
}

static uint64_t length_of(const struct keeper *keeper, const char *ending, int flags)
{
    int file = rsinst_open_delivered(keeper, ending, O_WRONLY | flags);
    long length = SYSTEM(lseek, file, 0, SEEK_END);
    SYSTEM(close, file);
    return length > 0 ? (uint64_t)length : 0;
}

/* Whoever makes the snapshot file of a name may add to the other files of that name. */
static int take_name(struct keeper *keeper)
{
    struct delivery *delivery = &keeper->roster->delivery;
    int file = -EEXIST;
    for (unsigned number = 0; file == -EEXIST && number < MOST_NAMES; number++) {
        struct text name = TEXT_IN(delivery->name);
        rsinst_append_file_host(&name);
        if (number > 0) {
            APPEND(&name, "+");
            rsinst_append_number(&name, number, 10);
        }
        file = rsinst_open_delivered(keeper, ".snapshot", O_RDWR | O_CREAT | O_EXCL);
    }
    if (file < 0)
        *delivery->name = '\0';
    return file;
}

long rsinst_snapshot_open(struct keeper *keeper)
{
    struct delivery *delivery = &keeper->roster->delivery;
    if (keeper->snapshot >= 0)
        return 0;
    bool is_new = !*delivery->name;
    int file = is_new ? take_name(keeper) : rsinst_open_delivered(keeper, ".snapshot", O_RDWR);
    if (file < 0)
        return file;
    keeper->snapshot = file;
    /* It tells readers that more will come. */
    SYSTEM(flock, file, LOCK_EX);
    if (!is_new)
        return 0;
    delivery->profile_length = length_of(keeper, ".profile", 0);
    delivery->trace_length = length_of(keeper, ".trace", 0);
    delivery->snapshot_length = PAGE;
    delivery->head = (struct snapshot_head){.magic = "RSINSTSN", .version = FORMAT_VERSION};
    rsinst_read_file("/proc/sys/kernel/random/boot_id", delivery->head.boot_id, sizeof delivery->head.boot_id);
    return rsinst_snapshot_write(keeper, NULL, 0);
}

/* Writes the pages that differ from those in the slot. */
static long write_changes(struct keeper *keeper, unsigned slot, const char *images, size_t size)
{
    struct buffer *known = &keeper->page_sums[slot];
    size_t known_pages = known->size / sizeof(uint64_t), pages = (size + PAGE - 1) / PAGE;
    known->size = 0;
    uint64_t *sums = rsinst_extend(known, (pages + 1) * sizeof *sums);
    if (!sums)
        return -ENOMEM;
    uint64_t offset = keeper->roster->delivery.head.slots[slot].offset;
    size_t start = 0, end = 0;
    long error = 0;
    for (size_t page = 0; !error && page < pages; page++) {
        size_t at = page * PAGE, length = size - at < PAGE ? size - at : PAGE;
        uint64_t sum = rsinst_checksum(0, images + at, length);
        if (page >= known_pages || sums[page] != sum) {
            start = start == end ? at : start;
            end = at + length;
        }
        sums[page] = sum;
        if (start != end && (page + 1 == pages || at - start >= end - start + LARGEST_GAP)) {
            error = rsinst_write_at(keeper->snapshot, images + start, end - start, offset + start);
            keeper->roster->progress++;
            start = end;
        }
    }
    known->size = error ? 0 : pages * sizeof *sums;
    return error;
}

long rsinst_snapshot_write(struct keeper *keeper, const char *images, size_t size)
{
    struct delivery *delivery = &keeper->roster->delivery;
    uint8_t slot = 0;
    while (slot == delivery->latest || slot == delivery->flushed[0] || slot == delivery->flushed[1])
        slot++;
    struct snapshot_slot *entry = &delivery->head.slots[slot];
    if (size > entry->capacity) {
        entry->offset = delivery->snapshot_length;
        entry->capacity = (2 * size + PAGE - 1) / PAGE * PAGE;
        delivery->snapshot_length += entry->capacity;
        keeper->page_sums[slot].size = 0;
    }
    long error = write_changes(keeper, slot, images, size);
    if (error)
        return error;
    entry->sequence = delivery->head.slots[delivery->latest].sequence + 1;
    entry->length = size;
    entry->profile_length = delivery->profile_length;
    entry->time = rsinst_nanoseconds(CLOCK_REALTIME);
    entry->checksum = 0;
    entry->checksum = rsinst_checksum(rsinst_checksum(0, entry, sizeof *entry), images, size);
    error = rsinst_write_at(keeper->snapshot, &delivery->head, sizeof delivery->head, 0);
    if (!error)
        delivery->latest = slot;
    return error;
}

void rsinst_snapshot_flush(struct keeper *keeper)
{
    struct delivery *delivery = &keeper->roster->delivery;
    /* fsync would hold up the next snapshots for as long as the server likes. */
    if (keeper->trace >= 0)
        SYSTEM(sync_file_range, keeper->trace, 0, 0, SYNC_FILE_RANGE_WRITE);
    SYSTEM(sync_file_range, keeper->snapshot, 0, 0, SYNC_FILE_RANGE_WRITE);
    delivery->flushed[1] = delivery->flushed[0];
    delivery->flushed[0] = delivery->latest;
}

void rsinst_snapshot_close(struct keeper *keeper, bool is_done)
{
    struct delivery *delivery = &keeper->roster->delivery;
    /* NFS would keep an open file under another name. */
    SYSTEM(close, keeper->trace);
    SYSTEM(close, keeper->snapshot);
    keeper->snapshot = keeper->trace = -1;
    for (unsigned slot = 0; slot < SNAPSHOT_SLOTS; slot++)
        rsinst_release(&keeper->page_sums[slot]);
    if (!is_done || !*delivery->name)
        return;
    char path[sizeof keeper->place->run_folder + sizeof delivery->name];
    struct text text = TEXT_IN(path);
    append_file_name(&text, keeper, ".snapshot");
    *delivery->name = '\0';
    SYSTEM(unlinkat, AT_FDCWD, path, 0);
}
