/* Reads the numbers of DWARF from a range of memory. A read past the end yields 0 and marks the range as bad. */
#ifndef RSINST_STACK_BYTES_H
#define RSINST_STACK_BYTES_H

#include "core/stack/machine.h"

struct bytes {
    uint64_t next;
    uint64_t end;
    bool is_bad;
};

static inline bool rsinst_has_bytes(const struct bytes *bytes)
{
    return !bytes->is_bad && bytes->next < bytes->end;
}

/* Splits off the next `size` bytes. */
static inline struct bytes rsinst_take_bytes(struct bytes *bytes, uint64_t size)
{
    bytes->is_bad |= bytes->next > bytes->end || size > bytes->end - bytes->next;
    if (bytes->is_bad)
        return (struct bytes){.is_bad = true};
    bytes->next += size;
    return (struct bytes){bytes->next - size, bytes->next, false};
}

static inline uint64_t rsinst_take_unsigned(struct bytes *bytes, unsigned size)
{
    struct bytes field = rsinst_take_bytes(bytes, size);
    uint64_t number = 0;
    while (field.end > field.next)
        number = number << 8 | *(const uint8_t *)rsinst_at(--field.end);
    return number;
}

static inline int64_t rsinst_extend_sign(uint64_t number, unsigned bits)
{
    return bits >= 64 ? (int64_t)number : (int64_t)(number << (64 - bits)) >> (64 - bits);
}

static inline int64_t rsinst_take_signed(struct bytes *bytes, unsigned size)
{
    return rsinst_extend_sign(rsinst_take_unsigned(bytes, size), 8 * size);
}

static inline uint64_t rsinst_take_uleb(struct bytes *bytes)
{
    uint64_t number = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7) {
        byte = rsinst_take_unsigned(bytes, 1);
        number |= (byte & 0x7f) << shift;
    }
    return number;
}

static inline int64_t rsinst_take_sleb(struct bytes *bytes)
{
    uint64_t start = bytes->next, number = rsinst_take_uleb(bytes);
    return bytes->is_bad ? 0 : rsinst_extend_sign(number, 7 * (unsigned)(bytes->next - start));
}

#endif
