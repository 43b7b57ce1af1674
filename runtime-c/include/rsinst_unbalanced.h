/* Tells the reader of the report about annotations whose beginnings and ends do not fit. */
#ifndef RSINST_UNBALANCED_H
#define RSINST_UNBALANCED_H

#include "rsinst_regions.h"
#include "rsinst_text.h"

#pragma GCC visibility push(hidden)

/* Longer names and paths are cut. */
enum { LONGEST_NAME = 600 };

/* Where an annotation stands. */
struct source_line {
    const char *file; /* null if unknown */
    unsigned line;
    bool is_escaped; /* as in a record, and ended by a semicolon */
};

void rsinst_append_file(struct text *text, struct source_line where);

enum imbalance { UNENDED = 1, NOT_BEGUN = 2, ENDED_ELSEWHERE = 4, NOT_NESTED = 8 };

/* Reports an end that does not fit, once for each region. */
void rsinst_report_end(struct region *region, enum imbalance imbalance, struct source_line where);

/* Stores a warning that starts with the place. */
void rsinst_warn_at(struct source_line where, const char *sentence);

/* Something other than its own end closes an annotation's node. */
void rsinst_report_unended(const struct rsinst_node *node);

/* The program exits. */
void rsinst_report_open_annotations(void);

#pragma GCC visibility pop

#endif
