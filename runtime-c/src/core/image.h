/* The mapped file that is this process's profile. */
#ifndef RSINST_IMAGE_H
#define RSINST_IMAGE_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* Makes and maps the file, with its header. The process has entered the roster, if it can. Warns if it fails. */
bool rsinst_image_create(struct process *process);

/* From now on, nothing that the process records reaches its open file. Returns whether that has worked. */
bool rsinst_image_freeze(struct process *process, int file);

/* Writes the image to a new file in the run's folder, and returns that open. */
int rsinst_image_rewrite(struct process *process);

/* Points `span` at a new block of at least `size` bytes for a thread's records, or with id 0 for the process's. */
bool rsinst_image_block(struct span *span, uint32_t thread_id, size_t size);

/* Takes zeroed room for a record from a span that has it. Readers see it once it is published. */
static inline void *rsinst_take_record(struct span *span, size_t size, uint32_t *id)
{
    struct record_head *head = (struct record_head *)span->next;
    head->size = (uint32_t)size;
    *id = span->next_id;
    if (span->last_id)
        __atomic_store_n(span->last_id, *id, __ATOMIC_RELEASE);
    span->next += size;
    span->next_id += (uint32_t)(size / RECORD_ALIGNMENT);
    return head;
}

static inline bool rsinst_has_room(const struct span *span, size_t size)
{
    return size <= (uintptr_t)span->end - (uintptr_t)span->next;
}

void rsinst_image_note(uint32_t thread_id, const char *key, const char *value, size_t size);

/* Records that the process lives now. Uses neither libc nor static data. */
void rsinst_stamp(struct image_header *header, const struct clock *clock);

#pragma GCC visibility pop

#endif
