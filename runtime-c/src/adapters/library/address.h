/* POSIX makes the two kinds of pointer convertible; ISO C has no cast for it. */
#ifndef RSINST_LIBRARY_ADDRESS_H
#define RSINST_LIBRARY_ADDRESS_H

#include "adapters/library/wrappers.h"

union address {
    void *object;
    rsinst_any_function function;
};

#endif
