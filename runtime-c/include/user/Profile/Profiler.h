/* The older name of TAU's header. */
#include "../TAU.h"
