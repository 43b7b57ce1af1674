/* The mapped file that is this process's profile. It grows by segments, each mapped by itself, so nothing moves.
 * No descriptor stays open, because the program may close it or count on its number. */
#include "core/image.h"

#include <sys/file.h>
#include <time.h>

#include "core/place.h"
#include "core/snapshot.h"
#include "rsinst_text.h"

/* Segments are multiples of the largest page size. */
enum { SEGMENT_UNIT = 64 * 1024, PROCESS_BLOCK = 4096, LONGEST_NOTE = 64 * 1024 };

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* A store into a page that the disk has no room for would raise SIGBUS. */
static long reserve(int file, uint64_t offset, size_t size)
{
    if (!rsinst_size_allowed(offset + size) || (offset + size) / RECORD_ALIGNMENT > UINT32_MAX)
        return -EFBIG;
    long result = SYSTEM(fallocate, file, 0, offset, size);
    if (result != -EOPNOTSUPP && result != -ENOSYS)
        return result;
    static const char zeros[4096];
    result = 0;
    for (size_t done = 0; result == 0 && done < size; done += sizeof zeros)
        result = rsinst_write_at(file, zeros, sizeof zeros, offset + done);
    return result;
}

static long map_segment(struct process *process, int file, size_t size)
{
    long error = reserve(file, process->file_size, size);
    if (error)
        return error;
    char *segment = rsinst_map(size, MAP_SHARED, file, process->file_size);
    if (!segment)
        return -ENOMEM;
    /* Otherwise the first store reads ahead through the whole segment. */
    SYSTEM(madvise, segment, size, MADV_RANDOM);
    process->unused_blocks = (struct span){segment, segment + size, (uint32_t)(process->file_size / RECORD_ALIGNMENT)};
    process->file_size += size;
    return 0;
}

/* A lock lasts as long as a mapping of the same open file does. This mapping goes at exit, at exec and in a crash, and
 * no child inherits it, so the lock tells others whether the process lives. */
static void *hold_image(int folder, const char *name)
{
    int file = rsinst_open(folder, name, O_RDWR);
    if (file < 0)
        return NULL;
    void *page = SYSTEM(flock, file, LOCK_EX) == 0 ? rsinst_map(1, MAP_SHARED, file, 0) : NULL;
    if (page)
        SYSTEM(madvise, page, 1, MADV_DONTFORK);
    SYSTEM(close, file);
    return page;
}

bool rsinst_image_is_held(int file)
{
    long result = SYSTEM(flock, file, LOCK_SH | LOCK_NB);
    if (result == 0)
        SYSTEM(flock, file, LOCK_UN);
    return result == -EWOULDBLOCK;
}

/* An earlier image of this process may have left the node, and a snapshot of the same name would replace it. */
static bool was_sent(const struct place *place)
{
    if (!*place->node_folder || !place->is_child)
        return false;
    int run_folder = rsinst_open(AT_FDCWD, place->run_folder, O_RDONLY | O_DIRECTORY);
    bool exists = rsinst_exists(run_folder, place->image_name);
    SYSTEM(close, run_folder);
    return exists;
}

static int create_file(struct place *place, int folder)
{
    struct lineage lineage;
    rsinst_read_lineage(&lineage, 1);
    int file = -EEXIST;
    while (file == -EEXIST) {
        struct text name = TEXT_IN(place->image_name);
        rsinst_append_image_name(&name, lineage.members[0], place->image_number++);
        file = was_sent(place) ? -EEXIST : rsinst_open(folder, place->image_name, O_RDWR | O_CREAT | O_EXCL);
    }
    return file;
}

static void write_header(struct process *process)
{
    struct image_header *header = (struct image_header *)process->unused_blocks.next;
    process->unused_blocks.next += sizeof *header;
    process->unused_blocks.next_id += sizeof *header / RECORD_ALIGNMENT;
    header->version = FORMAT_VERSION;
    header->flags = process->place.is_child ? IMAGE_OF_CHILD : 0;
    header->length = sizeof *header;
    header->rank = process->place.rank;
    header->size = process->place.size;
    header->pid = (uint32_t)process->pid;
    rsinst_stamp(header, &process->clock);
    header->start_tick = header->last_tick;
    header->start_time = rsinst_nanoseconds(CLOCK_REALTIME) + process->clock.offset;
    IN_ORDER();
    rsinst_copy(header->magic, "RSINSTPF", sizeof header->magic);
    process->header = header;
}

static long create_in_place(struct process *process)
{
    struct place *place = &process->place;
    int folder = *place->node_folder ? rsinst_snapshot_enter(place) : rsinst_open_image_folder();
    if (folder < 0)
        return folder;
    int file = create_file(place, folder);
    long error = file < 0 ? file : map_segment(process, file, SEGMENT_UNIT);
    if (!error) {
        write_header(process);
        process->held_page = hold_image(folder, place->image_name);
    } else if (file >= 0) {
        SYSTEM(unlinkat, folder, place->image_name, 0);
    }
    if (error && *place->node_folder)
        SYSTEM(unlinkat, AT_FDCWD, place->node_folder, AT_REMOVEDIR);
    SYSTEM(close, file);
    rsinst_snapshot_leave(folder);
    return error;
}

bool rsinst_image_create(struct process *process)
{
    struct place *place = &process->place;
    process->header = NULL;
    process->file_size = 0;
    process->records = (struct span){0};
    long error = create_in_place(process);
    if (error && *place->node_folder) {
        *place->node_folder = '\0';
        error = create_in_place(process);
    } else if (error == -ENOMEM) {
        rsinst_place_on_node(place);
        error = create_in_place(process);
    }
    if (error) {
        WARN("cannot write to ", place->run_folder, ": ", rsinst_error_text(error), "; this run is not measured");
        if (place->size <= 1)
            SYSTEM(unlinkat, AT_FDCWD, place->run_folder, AT_REMOVEDIR);
    }
    return !error;
}

static void take_block(struct process *process, struct span *span, uint32_t thread_id, size_t size)
{
    uint32_t id;
    struct block_record *block = rsinst_take_record(&process->unused_blocks, size, &id);
    block->thread = thread_id;
    rsinst_publish(&block->head, TYPE_BLOCK);
    __atomic_store_n(&process->header->length, process->header->length + size, __ATOMIC_RELEASE);
    *span = (struct span){(char *)(block + 1), (char *)block + size, id + 1};
}

static bool grow(struct process *process, size_t size)
{
    struct span *unused = &process->unused_blocks, filler;
    if (unused->next != unused->end)
        take_block(process, &filler, 0, (size_t)(unused->end - unused->next));

    int folder = rsinst_open_image_folder();
    int file = folder < 0 ? folder : rsinst_open(folder, process->place.image_name, O_RDWR);
    long error = file < 0 ? file : map_segment(process, file, round_up(size + process->file_size / 8, SEGMENT_UNIT));
    SYSTEM(close, file);
    SYSTEM(close, folder);
    if (error) {
        process->header->flags |= IMAGE_FULL;
        /* After the end, the file on the node is gone. */
        if (process->header->state == STATE_OPEN)
            WARN("cannot extend the profile in ", process->place.run_folder, ": ", rsinst_error_text(error),
                 "; new call paths are not recorded");
    }
    return !error;
}

bool rsinst_image_block(struct span *span, uint32_t thread_id, size_t size)
{
    struct process *process = rsinst_process;
    size += sizeof(struct block_record);
    struct guard guard = rsinst_guard_and_lock();
    bool has_room = rsinst_has_room(&process->unused_blocks, size) ||
                    (!(process->header->flags & IMAGE_FULL) && grow(process, size));
    if (has_room)
        take_block(process, span, thread_id, size);
    rsinst_unguard(guard);
    return has_room;
}

void *rsinst_process_record(size_t size, uint32_t *id)
{
    struct span *records = &rsinst_process->records;
    size = round_up(size, RECORD_ALIGNMENT);
    if (!rsinst_process->header)
        return NULL;
    if (!rsinst_has_room(records, size) && !rsinst_image_block(records, 0, size > PROCESS_BLOCK ? size : PROCESS_BLOCK))
        return NULL;
    return rsinst_take_record(records, size, id);
}

void rsinst_image_note(uint32_t thread_id, const char *key, const char *value, size_t size)
{
    size_t key_size = rsinst_length(key) + 1;
    size = size > LONGEST_NOTE ? LONGEST_NOTE : size;
    uint32_t id;
    struct guard guard = rsinst_guard_and_lock();
    struct text_record *note = rsinst_process_record(sizeof *note + key_size + size + 1, &id);
    if (note) {
        note->thread = thread_id;
        rsinst_copy(note->text, key, key_size);
        rsinst_copy(note->text + key_size, value, size);
        rsinst_publish(&note->head, TYPE_NOTE);
    }
    rsinst_unguard(guard);
}

void rsinst_note(const char *key, const char *value)
{
    if (rsinst_measuring())
        rsinst_image_note(0, key, value, rsinst_length(value));
}

void rsinst_count_dropped(void)
{
    if (rsinst_process && rsinst_process->phase == PHASE_MEASURING)
        __atomic_fetch_add(&rsinst_process->header->dropped, 1, __ATOMIC_RELAXED);
}

void rsinst_stamp(struct image_header *header, const struct clock *clock)
{
    header->last_tick = rsinst_clock_read(clock, &header->ticks_per_second);
}
