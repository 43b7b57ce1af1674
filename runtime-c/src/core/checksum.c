/* A checksum that is about as fast as reading the memory, and needs no table. */
#include "core/checksum.h"

enum { LANES = 4 };

typedef uint64_t __attribute__((may_alias)) word;

static uint64_t mix(uint64_t sum, uint64_t next)
{
    uint64_t product = (sum ^ next) * UINT64_C(0x9e3779b97f4a7c15);
    return product << 29 | product >> 35;
}

uint64_t rsinst_checksum(uint64_t seed, const void *data, size_t size)
{
    uint64_t a = seed + 1, b = seed + 2, c = seed + 3, d = seed + 4;
    const word *words = data;
    for (size_t at = 0; at < size / sizeof *words; at += LANES) {
        a = mix(a, words[at]);
        b = mix(b, words[at + 1]);
        c = mix(c, words[at + 2]);
        d = mix(d, words[at + 3]);
    }
    return mix(mix(mix(mix(0, a), b), c), d) | 1;
}

uint64_t rsinst_image_checksum(const struct image_header *header)
{
    struct image_header fixed = *header;
    fixed.checksum = fixed.unmeasured_children = 0;
    uint64_t sum = rsinst_checksum(0, &fixed, offsetof(struct image_header, own));
    return rsinst_checksum(sum, header + 1, header->length - sizeof *header);
}

void rsinst_seal(int file)
{
    uint64_t length = 0;
    SYSTEM(pread64, file, &length, sizeof length, offsetof(struct image_header, length));
    if (length < sizeof(struct image_header) || SYSTEM(lseek, file, 0, SEEK_END) < (long)length)
        return;
    struct image_header *header = rsinst_map(length, MAP_SHARED | MAP_POPULATE, file, 0);
    if (header) {
        header->checksum = rsinst_image_checksum(header);
        SYSTEM(munmap, header, length);
    }
}
