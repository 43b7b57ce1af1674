/* Regions whose names come with each event, as those of kernels do. */
#ifndef RSINST_LIBRARY_NAMED_H
#define RSINST_LIBRARY_NAMED_H

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

/* As rsinst_define, but fast for a name that the thread has used lately. The role must be a constant. */
rsinst_site rsinst_site_named(const char *kind, const char *role, const char *name);
rsinst_site rsinst_site_placed(const char *kind, const char *role, const char *short_name, const char *name,
                               const char *file, unsigned line);

#pragma GCC visibility pop

#endif
