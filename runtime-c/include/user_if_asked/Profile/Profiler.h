/* The older name of TAU's header. */
#include "../../user/TAU.h"
