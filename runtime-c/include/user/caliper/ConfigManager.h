/* The class that configures Caliper's own measurement. Without `-user`, a Caliper in the system's folders wins. */
#if !defined(RSINST_USER) && __has_include_next(<caliper/ConfigManager.h>)
#include_next <caliper/ConfigManager.h>
#else
#include "../rsinst_caliper_manager.h"
#endif
