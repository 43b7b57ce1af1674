/* What all annotation interfaces come down to (docs/annotations.md). An annotation may be null. */
#ifndef RSINST_ANNOTATION_H
#define RSINST_ANNOTATION_H

#include "rsinst_thread.h"
#include "rsinst_unbalanced.h"

#pragma GCC visibility push(hidden)

/* The values of include/user/rsinst_entries.h, which are Score-P's. */
enum { REGION_FUNCTION = 1, REGION_LOOP = 2, REGION_DYNAMIC = 4, REGION_PHASE = 8 };
enum metric_type { METRIC_INT64, METRIC_UINT64, METRIC_DOUBLE };

/* A text that need not end with NUL. */
struct name {
    const char *start;
    size_t length;
};

/* A region, a parameter or a metric. It is what the program's handles point to. */
struct annotation {
    struct annotation *next;
    uint64_t key;
    rsinst_site site;
    unsigned type;
    bool is_global;      /* of a metric: it belongs to no call path */
    bool ends_elsewhere; /* of a range: another thread has ended it */
    uint64_t unrecorded; /* of a region: visits that began unrecorded, and whose ends are still to come */
    unsigned values;     /* of a parameter: how many different ones it has had */
    void *value;         /* of an entry that only leads from its key to something else */
};

static inline struct name rsinst_name(const char *text)
{
    return text ? (struct name){text, rsinst_length(text)} : (struct name){"(null)", 6};
}

static inline uint64_t rsinst_scrambled(uint64_t word)
{
    word = (word ^ word >> 32) * UINT64_C(0xd6e8feb86659fd93);
    word = (word ^ word >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return word ^ word >> 32;
}

/* The family, a letter, keeps equal names of different things apart. Each visit by name comes here, so the name is
 * taken in words that do not wait for each other. The last one may overlap the one before. */
static inline uint64_t rsinst_key_of(const char *family, struct name name)
{
    const uint64_t step = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t salt = ((uint64_t)name.length << 24 | (uint64_t)(unsigned char)*family << 16) * step, key = 0, word = 0;
    for (size_t at = 0; at + sizeof word < name.length; at += sizeof word, salt += step) {
        __builtin_memcpy(&word, name.start + at, sizeof word);
        key += rsinst_scrambled(word ^ salt);
    }
    if (name.length >= sizeof word)
        __builtin_memcpy(&word, name.start + name.length - sizeof word, sizeof word);
    else
        for (size_t at = 0; at < name.length; at++)
            word = word << 8 | (unsigned char)name.start[at];
    return key + rsinst_scrambled(word ^ salt);
}

/* The annotation with this key, or null. */
struct annotation *rsinst_annotation_find(uint64_t key);

/* Keeps a copy of the annotation, unless another thread was first with its key. Returns the one that counts. */
struct annotation *rsinst_annotation_add(struct annotation annotation);

/* A site of kind `user`, or null. */
rsinst_site rsinst_define_user(const char *role, struct name name, struct source_line where);

/* The one region with this name, wherever it begins. */
struct annotation *rsinst_named_region(struct name name, unsigned type, struct source_line where);

/* The handle's region, which is made if the handle is still null. */
struct annotation *rsinst_handled_region(struct annotation **handle, struct name name, unsigned type,
                                         struct source_line where);

/* Returns null if the visit is not recorded. */
struct rsinst_node *rsinst_annotation_begin(struct annotation *annotation);
void rsinst_annotation_end(struct annotation *annotation, struct source_line where);
void rsinst_annotation_end_named(struct name name, struct source_line where);

/* A visit without a duration. */
void rsinst_mark(struct annotation *annotation);

/* A pop ends what this thread last pushed for the same owner, and says whether there was anything. rsinst_entries.h has
 * further owners. */
enum { RANGES_OF_NVTX = 1, RANGES_WITH_ID = 4 };
void rsinst_range_push(uint64_t owner, struct annotation *annotation);
bool rsinst_range_pop(uint64_t owner);

/* A range that is ended by its id, in any order and perhaps on another thread. */
uint64_t rsinst_range_start(struct annotation *annotation);
void rsinst_range_end(uint64_t id);

/* Whether the innermost annotation of this thread is one that is not recorded. */
bool rsinst_in_unrecorded_annotation(void);

/* The rest of the innermost region's visit goes to a child `name=value`. */
void rsinst_parameter_text(struct name name, struct name value);
void rsinst_parameter_unsigned(struct name name, uint64_t value);
void rsinst_parameter_signed(struct name name, int64_t value);

struct annotation *rsinst_named_metric(struct name name, struct name unit, unsigned type, bool is_global);

/* The value is converted to the metric's type. */
void rsinst_metric_int64(const struct annotation *metric, int64_t value);
void rsinst_metric_uint64(const struct annotation *metric, uint64_t value);
void rsinst_metric_double(const struct annotation *metric, double value);

void rsinst_metadata(struct name name, struct name value);

void rsinst_pause_recording(struct source_line where);
void rsinst_resume_recording(void);
bool rsinst_is_recording(void);

/* Books this thread's time to the pause, if there is one, from here on. */
void rsinst_show_pause(void);

#pragma GCC visibility pop

#endif
