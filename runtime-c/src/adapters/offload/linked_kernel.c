/* Apart from LLVM's other entry points, because its libraries before version 15 lack these. */
#include "adapters/offload/linked.h"

LLVM_KERNEL_WRAPPERS
