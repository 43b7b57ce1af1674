/* A thread's stream of events, as spec/trace-format.md defines it.
 *
 * Events go to a buffer in the image, so the latest ones survive any ending, and a full buffer goes to the process's
 * trace file. */
#ifndef RSINST_STREAM_H
#define RSINST_STREAM_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

struct stream {
    unsigned char *next;
    unsigned char *limit; /* the longest event fits at any place before this */
    uint32_t last_node;
    uint32_t chunk;
    /* The stack frame that is adding an event, or 0. A signal handler that finds one adds nothing. */
    volatile uintptr_t writer;
    struct buffer_record *buffer;
    bool has_ended;
};

/* Reads the settings, and notes in a new image whether the process is traced. */
void rsinst_trace_begin_image(struct process *process);

/* For a further copy of the runtime: a program's -otf holds even if one of its libraries has started the measurement.
 * The caller holds the lock. */
void rsinst_trace_begin_late(struct process *process);

/* Gives a new thread its stream, if the process is traced. The caller holds the lock. */
void rsinst_trace_begin_thread(struct thread *thread);

/* Whether a trace should leave what is free on the disk of this file to the profile and the program. */
bool rsinst_is_nearly_full(int file);

/* Makes room in a full buffer. Returns false once the stream has ended. */
bool rsinst_stream_flush(struct thread *thread);

/* The thread has a stream. `leave` ends the innermost visit; `leave_through` this node's, and those inside it. */
void rsinst_stream_enter(struct thread *thread, const struct rsinst_node *node, uint64_t now);
void rsinst_stream_leave(struct thread *thread, uint64_t now);
void rsinst_stream_leave_through(struct thread *thread, const struct rsinst_node *node, uint64_t now);

/* The thread has entered the body of a critical construct. */
void rsinst_trace_critical(struct thread *thread, const struct rsinst_node *node);

#pragma GCC visibility pop

#endif
