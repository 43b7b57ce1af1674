/* GCC's entry points in a program or library that rsinst has linked. */
#include "adapters/offload/linked.h"

GOMP_WRAPPERS
