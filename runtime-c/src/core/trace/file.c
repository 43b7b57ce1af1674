/* Whether a process is traced, its threads' buffers, and the file that takes the full ones. */
#include <sys/vfs.h>

#include "core/image.h"
#include "core/node/roster.h"
#include "core/place.h"
#include "core/trace/stream.h"
#include "rsinst_call_tree.h"
#include "rsinst_text.h"

enum {
    /* Buffers start small, because a program may have thousands of short-lived threads. */
    FIRST_BUFFER = 4096,
    GROWTH = 8,
    LARGEST_BUFFER = 256 * 1024,
    /* An ended thread keeps its buffer, so beyond this a process's buffers stay as they are. */
    MOST_BUFFERED = 64 * 1024 * 1024,
    /* With the restatement that may precede it. */
    LONGEST_EVENT = 128,
    /* What the trace leaves free on a disk, for the profile and the program's own output. */
    SPARE_SPACE = 32 * 1024 * 1024,
    /* What waits on a node for a slow file system counts against the job's memory. */
    LARGEST_BACKLOG = 1024 * 1024 * 1024,
};

#define DEFAULT_LIMIT "4G"

/* The wrapper's -otf has the linker take the object that defines this. */
extern const bool rsinst_traces_by_default __attribute__((weak, visibility("hidden")));

/* Bytes for a size such as "500M", "2 GiB" or "1.5g"; 0 if it is none. */
static uint64_t parse_size(const char *text)
{
    static const char units[] = "kmgt";
    uint64_t size = rsinst_parse_number(&text, 10), tenths = 0, unit = 1;
    if (*text == '.' && text[1] >= '0' && text[1] <= '9') {
        tenths = (uint64_t)(*++text - '0');
        rsinst_parse_number(&text, 10);
    }
    text += *text == ' ';
    for (unsigned i = 0; units[i] && unit == 1; i++) {
        if ((*text | 0x20) == units[i]) {
            unit = UINT64_C(1) << 10 * (i + 1);
            text += 1 + ((text[1] | 0x20) == 'i');
        }
    }
    text += (*text | 0x20) == 'b';
    return *text || size >= UINT64_MAX / unit / 2 ? 0 : size * unit + tenths * unit / 10;
}

static const char *limit_text(void)
{
    const char *text = rsinst_setting(SETTING_TRACE_LIMIT);
    return text && parse_size(text) ? text : DEFAULT_LIMIT;
}

static void name_file(const struct place *place, struct text *name)
{
    const char *suffix = rsinst_after_last(place->image_name, '.');
    rsinst_append_bytes(name, place->image_name, (size_t)(suffix - place->image_name));
    APPEND(name, "trace");
}

static void begin_trace(struct process *process)
{
    process->trace.is_wanted = true;
    char buffer[sizeof process->place.image_name];
    struct text name = TEXT_IN(buffer);
    name_file(&process->place, &name);
    rsinst_image_note(0, "trace", buffer, name.length);
    /* The keeper opens it at once, and so has it even if the node's folder is deleted. */
    if (process->place.is_on_node)
        SYSTEM(close, rsinst_open_in(process->place.node_folder, buffer, O_WRONLY | O_CREAT));
}

void rsinst_trace_begin_image(struct process *process)
{
    if (process->generation == 1) {
        process->trace.is_wanted = rsinst_is_on(SETTING_TRACE, &rsinst_traces_by_default != NULL);
        process->trace.limit = parse_size(limit_text());
    }
    process->trace.size = process->trace.buffered = 0;
    process->trace.has_ended = false;
    if (process->trace.is_wanted)
        begin_trace(process);
}

void rsinst_trace_begin_late(struct process *process)
{
    if (!&rsinst_traces_by_default || process->trace.is_wanted || process->phase != PHASE_MEASURING ||
        !rsinst_is_on(SETTING_TRACE, true))
        return;
    /* Another thread's state is not ours to change. */
    struct thread *thread = rsinst_known_thread();
    if (process->threads > (thread ? 1U : 0U)) {
        WARN("threads were measured before the part that was linked with -otf began; set RSINST_TRACE=1 for a trace");
        return;
    }
    begin_trace(process);
    if (thread) {
        rsinst_trace_begin_thread(thread);
        thread->is_watched |= thread->stream != NULL;
    }
}

void rsinst_check_trace_limit(void)
{
    const char *text = rsinst_setting(SETTING_TRACE_LIMIT);
    if (text && !parse_size(text))
        WARN("RSINST_TRACE_LIMIT=", text, " is not a size such as 500M or 20G; using " DEFAULT_LIMIT);
}

static void rewind_buffer(struct stream *stream)
{
    struct buffer_record *buffer = stream->buffer;
    stream->next = buffer->events;
    stream->limit = (unsigned char *)buffer + buffer->head.size - LONGEST_EVENT;
    __atomic_store_n(&buffer->position, (uint64_t)stream->chunk << 32, __ATOMIC_RELEASE);
}

static bool take_buffer(struct stream *stream, uint32_t thread_id, size_t size, uint64_t last_tick)
{
    struct span span;
    uint32_t id;
    if (!rsinst_image_block(&span, thread_id, size))
        return false;
    stream->buffer = rsinst_take_record(&span, size, &id);
    stream->buffer->last_tick = last_tick;
    rewind_buffer(stream);
    rsinst_publish(&stream->buffer->head, TYPE_BUFFER);
    return true;
}

void rsinst_trace_begin_thread(struct thread *thread)
{
    struct stream *stream = rsinst_process->trace.is_wanted ? rsinst_allocate(sizeof *stream) : NULL;
    if (stream && take_buffer(stream, thread->id, FIRST_BUFFER, thread->record->start_tick))
        thread->stream = stream;
}

bool rsinst_is_nearly_full(int file)
{
    struct statfs facts = {0};
    SYSTEM(fstatfs, file, &facts);
    return facts.f_blocks > 0 && facts.f_bavail * (uint64_t)facts.f_bsize < SPARE_SPACE;
}

/* The buffer's `chunk` field and its events are the chunk. Returns 0 or the negated error number. */
static long append_chunk(struct process *process, const struct chunk_head *chunk, size_t size)
{
    char buffer[sizeof process->place.image_name];
    struct text name = TEXT_IN(buffer);
    name_file(&process->place, &name);
    const struct place *place = &process->place;
    int file = place->is_on_node ? rsinst_reopen(process, place->node_folder, buffer)
                                 : rsinst_open_in(place->run_folder, buffer, O_WRONLY | O_CREAT);
    if (file < 0)
        return file;
    long error = rsinst_is_nearly_full(file) ? -ENOSPC : rsinst_write_at(file, chunk, size, process->trace.size);
    if (error)
        SYSTEM(ftruncate, file, process->trace.size);
    /* A network file system may report a full disk only now. */
    long closed = SYSTEM(close, file);
    return error ? error : closed;
}

/* The caller holds the lock, so only the file's last chunk can be incomplete. */
static bool store_buffer(struct process *process, const struct thread *thread)
{
    const struct stream *stream = thread->stream;
    struct buffer_record *buffer = stream->buffer;
    buffer->chunk = (struct chunk_head){CHUNK_MAGIC, thread->id, stream->chunk, (uint32_t)buffer->position};
    size_t size = sizeof buffer->chunk + buffer->chunk.length;
    if (process->trace.size + size > process->trace.limit) {
        WARN("the trace has reached its limit of ", limit_text(),
             " a process and ends here; the profile goes on (RSINST_TRACE_LIMIT raises the limit)");
        return false;
    }
    struct roster *roster = process->place.is_on_node ? process->membership.roster : NULL;
    if (roster && __atomic_load_n(&roster->trace_backlog, __ATOMIC_RELAXED) > LARGEST_BACKLOG) {
        WARN("the file system of ", process->place.run_folder,
             " is too slow for the trace; it ends here, and the profile goes on");
        return false;
    }
    long far_error = roster ? __atomic_load_n(&roster->trace_error, __ATOMIC_RELAXED) : 0;
    long error = far_error ? far_error : append_chunk(process, &buffer->chunk, size);
    if (error) {
        WARN("cannot extend the trace in ",
             far_error ? process->place.run_folder : rsinst_image_folder(&process->place), ": ",
             rsinst_error_text(error), "; it ends here, and the profile goes on");
        return false;
    }
    if (roster)
        __atomic_add_fetch(&roster->trace_backlog, size, __ATOMIC_RELAXED);
    process->trace.size += size;
    __atomic_store_n(&process->header->own.trace_size, process->trace.size, __ATOMIC_RELEASE);
    return true;
}

static void renew_buffer(struct process *process, const struct thread *thread)
{
    struct stream *stream = thread->stream;
    size_t larger = (size_t)stream->buffer->head.size * GROWTH;
    stream->chunk++;
    rewind_buffer(stream);
    if (larger > LARGEST_BUFFER || process->trace.buffered + larger > MOST_BUFFERED)
        return;
    /* An image that fails to grow takes no further call paths. */
    if (rsinst_size_allowed(2 * (process->file_size + larger) + LARGEST_BUFFER) &&
        take_buffer(stream, thread->id, larger, stream->buffer->last_tick))
        process->trace.buffered += larger;
}

bool rsinst_stream_flush(struct thread *thread)
{
    struct process *process = rsinst_process;
    struct stream *stream = thread->stream;
    if (!rsinst_may_add()) {
        stream->buffer->dropped++;
        return false;
    }
    uint64_t start = rsinst_now();
    struct guard guard = rsinst_guard_and_lock();
    stream->has_ended = process->trace.has_ended = process->trace.has_ended || !store_buffer(process, thread);
    if (stream->has_ended)
        stream->buffer->head.flags |= BUFFER_IS_LAST;
    else
        renew_buffer(process, thread);
    stream->buffer->flush_time += rsinst_ticks_between(start, rsinst_now());
    rsinst_unguard(guard);
    return !stream->has_ended;
}
