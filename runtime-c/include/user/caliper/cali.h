/* Caliper's annotations for C and C++. Without `-user`, a Caliper in the system's folders wins. */
#if !defined(RSINST_USER) && __has_include_next(<caliper/cali.h>)
#include_next <caliper/cali.h>
#else
#include "../rsinst_caliper.h"
#endif
