/* Tells the reader of the report about annotations that were left open. The core calls these. */
#ifndef RSINST_UNBALANCED_H
#define RSINST_UNBALANCED_H

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

/* Something other than its own end closes an annotation's node. */
void rsinst_report_unended(const struct rsinst_node *node);

/* The program exits. */
void rsinst_report_open_annotations(void);

#pragma GCC visibility pop

#endif
