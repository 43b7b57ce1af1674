/* The checksums of spec/profile-format.md. Nothing here uses libc or static data. */
#ifndef RSINST_CHECKSUM_H
#define RSINST_CHECKSUM_H

#include "core/format.h"

#pragma GCC visibility push(hidden)

/* Never 0. The data is aligned to 8 bytes, and its size is a multiple of 32. */
uint64_t rsinst_checksum(uint64_t seed, const void *data, size_t size);

/* Of the image that starts with this header. */
uint64_t rsinst_image_checksum(const struct image_header *header);

/* Gives its checksum to the image in a file, which nobody writes to any more. */
void rsinst_seal(int file);

#pragma GCC visibility pop

#endif
