/* The encoding of events, and the short way for a visit to an ordinary stream. */
#ifndef RSINST_ENCODE_H
#define RSINST_ENCODE_H

#include "core/trace/stream.h"
#include "rsinst_call_tree.h"

enum tag { TAG_LEAVE, TAG_ENTER, TAG_OTHER, TAG_BITS = 2, COUNT_BITS = 3 };

HOT unsigned char *put_number(unsigned char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (unsigned char)(number | 0x80);
    *at = (unsigned char)number;
    return at + 1;
}

HOT unsigned char *put_head(const struct stream *stream, unsigned char *at, enum tag tag, uint64_t now)
{
    uint64_t ticks = rsinst_ticks_between(stream->buffer->last_tick, now);
    stream->buffer->last_tick += ticks;
    return put_number(at, ticks << TAG_BITS | tag);
}

HOT unsigned char *put_node(struct stream *stream, unsigned char *at, const struct rsinst_node *node)
{
    uint32_t step = node->id - stream->last_node;
    stream->last_node = node->id;
    return put_number(at, step << 1 ^ (0 - (step >> 31)));
}

HOT void end_event(struct stream *stream, unsigned char *end)
{
    stream->next = end;
    uint64_t position = (uint64_t)stream->chunk << 32 | (uint64_t)(end - stream->buffer->events);
    __atomic_store_n(&stream->buffer->position, position, __ATOMIC_RELEASE);
    IN_ORDER();
    stream->writer = 0;
}

/* Adds the entry into a node or, with null, the end of a visit. Returns false if that takes stream.c's long way. */
HOT bool rsinst_stream_try(struct stream *stream, const struct rsinst_node *entered, uint64_t now)
{
    if (UNLIKELY(stream->writer))
        return false;
    stream->writer = (uintptr_t)__builtin_frame_address(0);
    IN_ORDER();
    if (UNLIKELY(stream->next >= stream->limit)) {
        stream->writer = 0;
        return false;
    }
    unsigned char *at = put_head(stream, stream->next, entered ? TAG_ENTER : TAG_LEAVE, now);
    end_event(stream, entered ? put_node(stream, at, entered) : at);
    return true;
}

#endif
