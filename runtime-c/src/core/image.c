/* The mapped file that is this process's profile. It grows by segments, each mapped by itself, so nothing moves.
 * No descriptor stays open, because the program may close it or count on its number. */
#include "core/image.h"

#include <sys/auxv.h>

#include "core/node/roster.h"
#include "core/place.h"
#include "rsinst_text.h"

/* Segments are whole pages. Most forked children record next to nothing, and start with one. */
enum { USUAL_SEGMENT = 64 * 1024, PROCESS_BLOCK = 2048, LONGEST_NOTE = 64 * 1024 };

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
    size = round_up(size, getauxval(AT_PAGESZ));
    long error = process->segment_count < MOST_SEGMENTS ? reserve(file, process->file_size, size) : -EFBIG;
    if (error)
        return error;
    char *segment = rsinst_map(size, MAP_SHARED, file, process->file_size);
    if (!segment)
        return -ENOMEM;
    /* Otherwise the first store reads ahead through the whole segment. */
    SYSTEM(madvise, segment, size, MADV_RANDOM);
    process->unused_blocks =
        (struct span){segment, segment + size, (uint32_t)(process->file_size / RECORD_ALIGNMENT), NULL};
    process->segments[process->segment_count++] = (struct segment){segment, size};
    process->file_size += size;
    return 0;
}

/* A process that calls exec has several images, which a number tells apart. */
static int create_in_run_folder(struct place *place, struct text name)
{
    struct identity own = rsinst_own_identity();
    int file = -EEXIST;
    while (file == -EEXIST) {
        name = rsinst_text(name.start, name.capacity);
        rsinst_append_file_host(&name);
        const uint64_t parts[] = {own.pid, own.start, place->image_number++};
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            APPEND(&name, "-");
            rsinst_append_number(&name, parts[i], 10);
        }
        APPEND(&name, ".profile");
        file = rsinst_open_in(place->run_folder, name.start, O_RDWR | O_CREAT | O_EXCL);
        if (file == -ENOENT && rsinst_make_run_folder(place, false) == 0)
            file = -EEXIST;
    }
    return file;
}

static int create_file(struct process *process)
{
    struct place *place = &process->place;
    const struct membership *own = &process->membership;
    struct text name = TEXT_IN(place->image_name);
    if (!place->is_on_node)
        return create_in_run_folder(place, name);
    rsinst_append_member_name(&name, own->roster, own->roster->members, ".profile");
    return rsinst_open(own->folder, place->image_name, O_RDWR | O_CREAT | O_TRUNC);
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
    header->exit_status = -1;
    header->own.birth = rsinst_own_identity().start;
    header->own.clock = process->clock;
    header->own.is_on_node = process->place.is_on_node;
    rsinst_stamp(header, &process->clock);
    header->start_tick = header->last_tick;
    header->start_time = rsinst_nanoseconds(CLOCK_REALTIME) + process->clock.offset;
    IN_ORDER();
    rsinst_copy(header->magic, "RSINSTPF", sizeof header->magic);
    process->header = header;
}

static long create_in_place(struct process *process)
{
    int file = create_file(process);
    long error = file < 0 ? file : map_segment(process, file, process->parents_header ? 1 : USUAL_SEGMENT);
    SYSTEM(close, file);
    if (!error) {
        write_header(process);
    } else if (file >= 0) {
        int folder = rsinst_open_image_folder();
        SYSTEM(unlinkat, folder, process->place.image_name, 0);
        SYSTEM(close, folder);
    }
    return error;
}

bool rsinst_image_create(struct process *process)
{
    struct place *place = &process->place;
    process->header = NULL;
    process->file_size = process->segment_count = 0;
    process->records = (struct span){0};
    long error = create_in_place(process);
    /* The node may be full, and some file systems map no file. */
    if (place->is_on_node ? error : error == -ENOMEM && process->membership.roster) {
        place->is_on_node = !place->is_on_node;
        error = create_in_place(process);
    }
    if (error) {
        WARN("cannot write to ", place->run_folder, ": ", rsinst_error_text(error), "; this ",
             place->is_child ? "child process" : "run", " is not measured");
        if (place->size <= 1 && !place->is_child)
            SYSTEM(unlinkat, AT_FDCWD, place->run_folder, AT_REMOVEDIR);
    }
    return !error;
}

bool rsinst_image_freeze(struct process *process, int file)
{
    uint64_t offset = 0;
    for (unsigned i = 0; i < process->segment_count; offset += process->segments[i++].size)
        if (SYSTEM(mmap, process->segments[i].start, process->segments[i].size, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, offset) < 0)
            return false;
    process->header->flags |= IMAGE_FULL;
    process->trace.has_ended = true;
    return true;
}

int rsinst_image_rewrite(struct process *process)
{
    char name[sizeof process->place.image_name];
    int file = create_in_run_folder(&process->place, TEXT_IN(name));
    long error = file < 0 ? file : 0;
    uint64_t offset = 0;
    for (unsigned i = 0; !error && i < process->segment_count; offset += process->segments[i++].size)
        error = rsinst_write_at(file, process->segments[i].start, process->segments[i].size, offset);
    if (error)
        SYSTEM(close, file);
    return error ? (int)error : file;
}

static void take_block(struct process *process, struct span *span, uint32_t thread_id, size_t size)
{
    uint32_t id;
    struct block_record *block = rsinst_take_record(&process->unused_blocks, size, &id);
    block->thread = thread_id;
    rsinst_publish(&block->head, TYPE_BLOCK);
    __atomic_store_n(&process->header->length, process->header->length + size, __ATOMIC_RELEASE);
    *span = (struct span){(char *)(block + 1), (char *)block + size, id + 1, &block->last_record};
}

static bool grow(struct process *process, size_t size)
{
    struct span *unused = &process->unused_blocks, filler;
    if (unused->next != unused->end)
        take_block(process, &filler, 0, (size_t)(unused->end - unused->next));

    const struct place *place = &process->place;
    size_t least = process->file_size < USUAL_SEGMENT ? process->file_size : USUAL_SEGMENT;
    size += process->file_size / 8;
    int file = rsinst_reopen(process, rsinst_image_folder(place), place->image_name);
    long error = file < 0 ? file : map_segment(process, file, size > least ? size : least);
    SYSTEM(close, file);
    if (error) {
        process->header->flags |= IMAGE_FULL;
        /* After the end, the file on the node is gone. */
        if (process->header->state == STATE_OPEN)
            WARN("cannot extend the profile in ", rsinst_image_folder(place), ": ", rsinst_error_text(error),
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
    if (rsinst_phase() == PHASE_MEASURING)
        __atomic_fetch_add(&rsinst_process->header->dropped, 1, __ATOMIC_RELAXED);
}

void rsinst_stamp(struct image_header *header, const struct clock *clock)
{
    header->last_tick = rsinst_clock_read(clock, &header->ticks_per_second);
}
