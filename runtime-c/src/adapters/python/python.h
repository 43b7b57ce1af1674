/* What the parts of the python module share. */
#ifndef RSINST_PYTHON_H
#define RSINST_PYTHON_H

#include "adapters/interpose/interpose.h"
#include "rsinst_stack.h"

#pragma GCC visibility push(hidden)

/* Where a version of CPython keeps things, as offsets in bytes. */
struct layout {
    unsigned minor;
    /* In PyThreadState: the innermost frame. Before 3.13, a _PyCFrame may stand between. */
    uint8_t thread_frame;
    int8_t cframe_frame; /* negative if it does not */
    /* In a frame. */
    uint8_t previous;
    uint8_t code;
    uint8_t position;
    uint8_t position_unit; /* the bytes that an index counts; 0 if the position is a pointer */
    uint8_t is_entry;      /* 0 if there is no such field */
    uint8_t owner;         /* the same */
    /* In PyCodeObject. */
    uint8_t name;
    uint8_t file;
    uint8_t first_line;
    uint8_t bytecode;
    /* The sizes of PyASCIIObject and PyCompactUnicodeObject. */
    uint8_t ascii_text;
    uint8_t other_text;
};

struct interpreter {
    const struct layout *layout;
    struct extent extent;
    uint64_t evaluator; /* _PyEval_EvalFrameDefault */
    uint64_t code_type;
    uint64_t text_type;
    void *(*thread_state)(void);
    int (*line_at)(const void *code, int offset);
};

extern struct interpreter rsinst_python;

/* Finds the interpreter in this process. Warns if there is one that cannot be read. */
bool rsinst_find_python(void);

enum { CHECKED_PAGES = 16 };

/* A walk from the innermost Python frame of this thread outwards. A signal may have come while the interpreter was
 * changing them, so no pointer is trusted. */
struct walk {
    uint64_t frame; /* 0 at the end */
    uint64_t readable[CHECKED_PAGES];
};

void rsinst_begin_walk(struct walk *walk);

/* Moves to the caller. Returns whether the frame that was left is the outermost of one call of the evaluator. */
bool rsinst_walk_on(struct walk *walk);

/* What stands for the present frame's function and line in a stack; null if it is not a whole one. */
const struct frame *rsinst_python_frame(struct walk *walk);

/* What stands for the interpreter while it runs no Python code; or null. */
const struct frame *rsinst_interpreter_frame(void);

#pragma GCC visibility pop

#endif
