/* What configures Caliper's own measurement. Without `-user`, a Caliper in the system's folders wins. */
#if !defined(RSINST_USER) && __has_include_next(<caliper/cali-manager.h>)
#include_next <caliper/cali-manager.h>
#else
#include "../rsinst_caliper_manager.h"
#endif
