/* Which of the processes that inherit the launcher's libraries are measured. */
#ifndef RSINST_SELECTION_H
#define RSINST_SELECTION_H

#include <stdbool.h>

__attribute__((visibility("hidden"))) bool rsinst_is_left_out(void);

#endif
