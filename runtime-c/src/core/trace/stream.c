/* Adds events to a thread's buffer, whatever state it is in. */
#include "core/trace/stream.h"

#include <signal.h>

#include "core/trace/encode.h"

/* The kernel puts at least this much on the stack before it runs a handler. */
enum { SIGNAL_FRAME = 512 };

/* Whether the writer was left by a jump out of a signal handler. If the caller has interrupted it, the event is lost.
 */
static __attribute__((noinline)) bool may_take_over(const struct thread *thread, uintptr_t frame)
{
    struct stream *stream = thread->stream;
    stack_t alternate = {0};
    SYSTEM(sigaltstack, NULL, &alternate);
    bool is_on_other_stack = thread->is_interrupted || alternate.ss_flags & SS_ONSTACK;
    bool is_abandoned = !is_on_other_stack && frame + SIGNAL_FRAME > stream->writer;
    stream->buffer->dropped += !is_abandoned;
    return is_abandoned;
}

/* The abandoned writer may have moved the tick and the node that the next event counts from. */
static __attribute__((noinline)) unsigned char *restate(const struct stream *stream)
{
    const uint64_t numbers[] = {TAG_OTHER, RSINST_EVENT_RESTATE << COUNT_BITS | 2, stream->buffer->last_tick,
                                stream->last_node};
    unsigned char *at = stream->next;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        at = put_number(at, numbers[i]);
    return at;
}

/* Writes the start of an event. Returns where its rest goes, or null if it is not to be recorded. */
HOT unsigned char *begin_event(struct thread *thread, enum tag tag, uint64_t now)
{
    struct stream *stream = thread->stream;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    bool has_writer = stream->writer;
    if (UNLIKELY(has_writer) && !may_take_over(thread, frame))
        return NULL;
    stream->writer = frame;
    IN_ORDER();
    if (UNLIKELY(stream->next >= stream->limit) && (stream->has_ended || !rsinst_stream_flush(thread))) {
        stream->writer = 0;
        return NULL;
    }
    unsigned char *at = UNLIKELY(has_writer) ? restate(stream) : stream->next;
    return put_head(stream, at, tag, now);
}

void rsinst_stream_enter(struct thread *thread, const struct rsinst_node *node, uint64_t now)
{
    unsigned char *at = begin_event(thread, TAG_ENTER, now);
    if (!at)
        return;
    end_event(thread->stream, put_node(thread->stream, at, node));
    if (UNLIKELY(node->role == NODE_CRITICAL))
        rsinst_trace_critical(thread, node);
}

void rsinst_stream_leave(struct thread *thread, uint64_t now)
{
    unsigned char *at = begin_event(thread, TAG_LEAVE, now);
    if (at)
        end_event(thread->stream, at);
}

void rsinst_stream_leave_through(struct thread *thread, const struct rsinst_node *node, uint64_t now)
{
    STREAM_ADD(thread, now, RSINST_EVENT_LEAVE_THROUGH, node->id);
}

void rsinst_stream_add(struct thread *thread, uint64_t now, enum rsinst_event code, unsigned count,
                       const uint64_t *operands)
{
    unsigned char *at = begin_event(thread, TAG_OTHER, now ? now : thread->stream->buffer->last_tick);
    if (!at)
        return;
    at = put_number(at, (uint64_t)code << COUNT_BITS | count);
    for (unsigned i = 0; i < count; i++)
        at = put_number(at, operands[i]);
    end_event(thread->stream, at);
}
