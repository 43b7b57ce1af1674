/* The declarations and byte counts behind spec/ga-functions.txt. */
#include <stdint.h>

#include <ga.h>

struct rsinst_shape {
    int dimensions;
    uint64_t element_size;
};

static inline uint64_t rsinst_size_of_type(int type)
{
    switch (type) {
    case C_INT:
        return sizeof(int);
    case C_LONG:
        return sizeof(long);
    case C_LONGLONG:
        return sizeof(long long);
    case C_FLOAT:
        return sizeof(float);
    case C_DBL:
        return sizeof(double);
    case C_SCPL:
        return 2 * sizeof(float);
    case C_DCPL:
        return 2 * sizeof(double);
    default:
        /* A type that the program has registered has no size in the public interface. */
        return 0;
    }
}

static inline struct rsinst_shape rsinst_shape_of(int array)
{
    int type, dimensions;
    int64_t extents[GA_MAX_DIM];
    NGA_Inquire64(array, &type, &dimensions, extents);
    return (struct rsinst_shape){dimensions, rsinst_size_of_type(type)};
}

static inline uint64_t rsinst_element_size(int array)
{
    return rsinst_shape_of(array).element_size;
}

/* The elements from `low` to `high`, both included. `steps` may be null. */
#define RSINST_DEFINE_PATCH(name, index)                                                                               \
    static inline uint64_t name(int array, const index *low, const index *high, const index *steps)                    \
    {                                                                                                                  \
        int dimensions = rsinst_shape_of(array).dimensions;                                                            \
        uint64_t elements = 1;                                                                                         \
        for (int i = 0; i < dimensions; i++)                                                                           \
            elements *= high[i] < low[i] ? 0 : (uint64_t)((high[i] - low[i]) / (steps ? steps[i] : 1) + 1);            \
        return elements;                                                                                               \
    }

RSINST_DEFINE_PATCH(rsinst_patch, int)
RSINST_DEFINE_PATCH(rsinst_patch64, int64_t)

static inline void rsinst_put_elements(int array, uint64_t count)
{
    rsinst_put(-1, count * rsinst_element_size(array));
}

static inline void rsinst_get_elements(int array, uint64_t count)
{
    rsinst_get(-1, count * rsinst_element_size(array));
}
