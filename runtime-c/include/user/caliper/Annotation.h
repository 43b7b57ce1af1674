/* Caliper's classes for annotations. Without `-user`, a Caliper in the system's folders wins. */
#if !defined(RSINST_USER) && __has_include_next(<caliper/Annotation.h>)
#include_next <caliper/Annotation.h>
#else
#include "../rsinst_caliper.h"
#endif
