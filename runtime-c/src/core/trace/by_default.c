/* Linked only on the wrapper's -otf, which makes the program trace unless RSINST_TRACE says otherwise. */
#include <stdbool.h>

const bool rsinst_traces_by_default = true;
