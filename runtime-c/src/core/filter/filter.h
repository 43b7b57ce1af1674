/* The run-time filter (docs/filters.md). It is the twin of crates/filter, and spec/filter-cases.txt tests both. */
#ifndef RSINST_FILTER_H
#define RSINST_FILTER_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

struct filter;

/* The filter that the environment names, or null. Warns if it cannot be used. The caller holds the lock. */
struct filter *rsinst_filter_load(void);

/* Whether the region with this record is left out. The caller holds the lock. */
bool rsinst_filter_excludes(struct filter *filter, const char *record);

#pragma GCC visibility pop

#endif
