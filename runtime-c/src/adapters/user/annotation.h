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
    uint64_t unrecorded; /* of a region: visits that began unrecorded, and whose ends are still to come */
    unsigned values;     /* of a parameter: how many different ones it has had */
};

static inline struct name rsinst_name(const char *text)
{
    return text ? (struct name){text, rsinst_length(text)} : (struct name){"(null)", 6};
}

/* The family keeps equal names of different things apart. */
static inline uint64_t rsinst_key_of(const char *family, struct name name)
{
    return rsinst_hash(rsinst_hash_text(HASH_START, family), name.start, name.length);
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

void rsinst_annotation_begin(struct annotation *annotation);
void rsinst_annotation_end(struct annotation *annotation, struct source_line where);
void rsinst_annotation_end_named(struct name name, struct source_line where);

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
