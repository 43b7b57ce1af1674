/* Caliper's macros. Without `-user`, a Caliper in the system's folders wins. */
#if !defined(RSINST_USER) && __has_include_next(<caliper/cali_macros.h>)
#include_next <caliper/cali_macros.h>
#else
#include "../rsinst_caliper.h"
#endif
