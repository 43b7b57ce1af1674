/* Divides a process's life into stretches, and notes which call paths gained most in each. The keeper does so from
 * outside, so that it costs the probes nothing and goes on while the process is blocked. */
#include "core/node/history.h"

#include "core/call_sites.h"
#include "core/image.h"
#include "rsinst_text.h"

enum { STRETCHES = 64, GAINS = 28, DEEPEST_TEAMS = 4 };

struct gain {
    uint32_t node;
    float seconds; /* negative if more of it may be in the stretch's rest */
    float visits;
};

struct stretch {
    uint64_t end_tick;
    uint64_t resident;
    uint64_t sent; /* these four since the start of the process */
    uint64_t received;
    uint64_t page_faults;
    uint32_t processor_time;
    float rest;
    struct gain gains[GAINS];
};

struct history_record {
    struct record_head head;
    uint32_t count;
    uint32_t doublings;
    char reserved[48];
    struct stretch stretches[STRETCHES];
};

_Static_assert(sizeof(struct stretch) == 384 && offsetof(struct history_record, stretches) == 64, "history");

/* What the keeper knows of the node with some id. */
struct known {
    uint64_t group;  /* a hash of its call path; 0 until its parent has one */
    uint32_t thread; /* its id */
    uint32_t region; /* the nearest node on its thread that is no frame: itself, one above it, or 0 */
    bool is_in_mpi;
    double total;    /* its own seconds, while a look adds them up */
    double booked;   /* those at the last look, */
    uint64_t visits; /* and its visits then */
};

struct group {
    uint64_t hash;
    struct gain gain;
};

/* One look at an image, which changes meanwhile and which the program may have damaged. */
struct look {
    const char *image;
    uint32_t ids;
    struct known *known;
    uint64_t now;
    double tick;
    bool has_unplaced;
    size_t nodes;
    struct group *groups;
    struct stretch stretch;
};

void rsinst_history_begin(struct image_header *header)
{
    /* With a block of its own, it leaves the process's further records in a page that has been touched. */
    struct span block;
    if (rsinst_image_block(&block, 0, sizeof(struct history_record))) {
        uint32_t id;
        struct history_record *history = rsinst_take_record(&block, sizeof *history, &id);
        rsinst_publish(&history->head, TYPE_HISTORY);
        header->history = id;
    }
}

/* The record with this id, if it has the type and at least the size. */
static const void *record_at(const struct look *look, uint32_t id, int type, size_t size)
{
    if (id == 0 || id + size / RECORD_ALIGNMENT > look->ids)
        return NULL;
    const struct record_head *head = (const void *)(look->image + (size_t)id * RECORD_ALIGNMENT);
    return __atomic_load_n(&head->type, __ATOMIC_ACQUIRE) == type ? head : NULL;
}

static uint32_t units_at(const struct look *look, uint32_t id)
{
    const struct record_head *head = (const void *)(look->image + (size_t)id * RECORD_ALIGNMENT);
    uint32_t units = __atomic_load_n(&head->size, __ATOMIC_RELAXED) / RECORD_ALIGNMENT;
    return units <= look->ids - id ? units : 0;
}

static void each_record(struct look *look, void (*visit)(struct look *look, uint32_t id, uint32_t thread))
{
    uint32_t start = sizeof(struct image_header) / RECORD_ALIGNMENT;
    for (const struct block_record *block; (block = record_at(look, start, TYPE_BLOCK, sizeof *block));) {
        uint32_t end = start + units_at(look, start);
        for (uint32_t id = start + 1, units; block->thread && id < end && (units = units_at(look, id)); id += units)
            visit(look, id, block->thread);
        start = end > start ? end : 0;
    }
}

/* What follows some fields of a region's record, or an empty text. */
static const char *text_after(const struct look *look, uint32_t region, unsigned fields)
{
    const struct text_record *record = record_at(look, region, TYPE_REGION, RECORD_ALIGNMENT);
    size_t size = record ? (size_t)units_at(look, region) * RECORD_ALIGNMENT : 0;
    if (size == 0 || ((const char *)record)[size - 1])
        return "";
    return rsinst_record_field(record->text, fields);
}

enum { BEFORE_KIND = 1, BEFORE_NAME = 4, BEFORE_FILE = 5 };

/* Gives a new node its group: the nodes of all threads, and of all addresses in a function, that have one call path. */
static void place_node(struct look *look, uint32_t id, uint32_t thread)
{
    const struct rsinst_node *node = record_at(look, id, TYPE_NODE, sizeof *node);
    if (!node || look->known[id].group)
        return;
    uint32_t parent = node->parent_id, region = node->region_id;
    const struct known *above = &look->known[parent < look->ids ? parent : 0];
    if (parent && !above->group) {
        look->has_unplaced = true;
        return;
    }
    struct known *known = &look->known[id];
    bool is_frame = node->head.flags & NODE_OF_FRAME;
    known->thread = thread;
    known->region = !is_frame ? id : above->thread == thread ? above->region : 0;
    known->is_in_mpi = is_frame ? above->is_in_mpi : rsinst_after(text_after(look, region, BEFORE_KIND), "mpi|") != 0;
    if (is_frame && parent && (known->is_in_mpi || node->head.flags & NODE_OF_ANCHOR))
        known->group = above->group;
    else if (rsinst_after(text_after(look, region, BEFORE_KIND), "frame|code|"))
        known->group = rsinst_hash_text(above->group ^ HASH_START, text_after(look, region, BEFORE_NAME)) | 1;
    else
        known->group = rsinst_hash(above->group ^ HASH_START, &region, sizeof region) | 1;
}

static double time_so_far(const struct look *look, const struct rsinst_node *node, uint32_t thread_id)
{
    const struct thread_record *thread = record_at(look, thread_id, TYPE_THREAD, sizeof *thread);
    uint64_t time = __atomic_load_n(&node->time, __ATOMIC_ACQUIRE);
    uint64_t entered = __atomic_load_n(&node->entered, __ATOMIC_RELAXED), until = look->now;
    if (thread && thread->released != thread->settled)
        until = thread->released;
    else if (thread && thread->end_tick)
        until = thread->end_tick;
    return (double)(time + (entered > NODE_UNTIMED && until > entered ? until - entered : 0)) * look->tick;
}

/* Adds up the own time of each node. What a node or a sample has is not that of the region around it. */
static void add_record(struct look *look, uint32_t id, uint32_t thread)
{
    const struct rsinst_node *node = record_at(look, id, TYPE_NODE, sizeof *node);
    const struct value_record *value = record_at(look, id, TYPE_VALUE, sizeof *value);
    const struct call_record *call = record_at(look, id, TYPE_CALL, sizeof *call);
    look->nodes += node != NULL;
    if (node && look->known[id].region == id) {
        uint32_t parent = node->parent_id;
        const struct known *above = &look->known[parent < look->ids ? parent : 0];
        double seconds = time_so_far(look, node, thread);
        look->known[id].total += seconds;
        look->known[above->thread == thread ? above->region : 0].total -= seconds;
    } else if (value && rsinst_after(text_after(look, value->metric_id, BEFORE_FILE), "sample:time")) {
        uint32_t frame = value->node_id;
        struct known *known = &look->known[frame < look->ids ? frame : 0];
        double seconds = value->sum.as_double;
        known->total += seconds;
        look->known[known->region].total -= seconds;
    } else if (call) {
        look->stretch.sent += call->sent;
        look->stretch.received += call->received;
    }
}

static void add_to_group(struct look *look, uint32_t id, uint32_t thread)
{
    (void)thread;
    const struct rsinst_node *node = record_at(look, id, TYPE_NODE, sizeof *node);
    struct known *known = &look->known[id];
    if (!node || !known->group)
        return;
    uint64_t visits = node->visits;
    size_t slots = 2 * look->nodes + 1, slot = (known->group >> 1) % slots;
    for (size_t tries = 0; look->groups[slot].hash && look->groups[slot].hash != known->group && tries < slots; tries++)
        slot = (slot + 1) % slots;
    struct group *group = &look->groups[slot];
    group->hash = known->group;
    group->gain.node = group->gain.node ? group->gain.node : id;
    group->gain.seconds += (float)(known->total - known->booked);
    group->gain.visits += (float)(visits - known->visits);
    known->booked = known->total;
    known->total = 0;
    known->visits = visits;
}

/* Keeps a gain if it is among the largest. */
static void offer(struct stretch *stretch, struct gain gain)
{
    for (struct gain *kept = stretch->gains; gain.node && kept < stretch->gains + GAINS; kept++)
        if (!kept->node || __builtin_fabsf(kept->seconds) < __builtin_fabsf(gain.seconds)) {
            struct gain smaller = *kept;
            *kept = gain;
            gain = smaller;
        }
    stretch->rest += gain.node ? __builtin_fabsf(gain.seconds) : 0;
}

static struct gain *gain_like(const struct look *look, struct stretch *stretch, uint32_t node)
{
    for (struct gain *gain = stretch->gains; gain < stretch->gains + GAINS; gain++)
        if (gain->node && gain->node < look->ids && node < look->ids &&
            look->known[gain->node].group == look->known[node].group)
            return gain;
    return NULL;
}

/* Offers the gains of one half, and takes those of the same groups out of the other. */
static void offer_half(const struct look *look, struct stretch *whole, struct stretch *half, struct stretch *other)
{
    whole->rest += half->rest;
    for (struct gain *gain = half->gains; gain < half->gains + GAINS; gain++) {
        if (!gain->node)
            continue;
        struct gain absent = {0}, *like = gain_like(look, other, gain->node);
        bool is_partial = gain->seconds < 0 || (like ? like->seconds < 0 : other->rest > 0);
        like = like ? like : &absent;
        float seconds = __builtin_fabsf(gain->seconds) + __builtin_fabsf(like->seconds);
        offer(whole, (struct gain){gain->node, is_partial ? -seconds : seconds, gain->visits + like->visits});
        like->node = 0;
    }
}

static void join_neighbours(const struct look *look, struct history_record *history)
{
    for (size_t index = 0; index < STRETCHES / 2; index++) {
        struct stretch first, second, whole;
        rsinst_copy(&first, &history->stretches[2 * index], sizeof first);
        rsinst_copy(&second, &history->stretches[2 * index + 1], sizeof second);
        rsinst_copy(&whole, &second, sizeof whole);
        whole.resident = first.resident > second.resident ? first.resident : second.resident;
        whole.rest = 0;
        for (struct gain *gain = whole.gains; gain < whole.gains + GAINS; gain++)
            gain->node = 0;
        offer_half(look, &whole, &first, &second);
        offer_half(look, &whole, &second, &first);
        rsinst_copy(&history->stretches[index], &whole, sizeof whole);
    }
    history->count = STRETCHES / 2;
    history->doublings++;
}

/* Fills the look's stretch with what has changed since the last. Returns false for want of memory. */
static bool measure(struct look *look, struct member *member)
{
    size_t size = look->ids * sizeof(struct known);
    if (size > member->known.size && !rsinst_extend(&member->known, size - member->known.size))
        return false;
    look->known = (struct known *)member->known.bytes;
    look->has_unplaced = true;
    /* A worker's nodes may precede those of the thread that opened its team. */
    for (unsigned round = 0; look->has_unplaced && round < DEEPEST_TEAMS; round++) {
        look->has_unplaced = false;
        each_record(look, place_node);
    }
    each_record(look, add_record);
    struct buffer groups = {0};
    look->groups = rsinst_extend(&groups, (2 * look->nodes + 1) * sizeof(struct group));
    if (!look->groups) {
        for (uint32_t id = 0; id < look->ids; id++)
            look->known[id].total = 0;
        return false;
    }
    each_record(look, add_to_group);
    for (const struct group *group = look->groups; group <= look->groups + 2 * look->nodes; group++)
        if (group->gain.seconds > 0 || group->gain.visits > 0)
            offer(&look->stretch, (struct gain){group->gain.node, group->gain.seconds > 0 ? group->gain.seconds : 0,
                                                group->gain.visits});
    rsinst_release(&groups);
    return true;
}

static void end_stretch(struct look *look, struct member *member, struct history_record *history)
{
    const struct image_header *header = member->header;
    /* Another keeper has made the stretches so far, and the gains would count them again. */
    bool is_newcomer = history->count > 0 && member->known.size == 0;
    if (!measure(look, member) || is_newcomer)
        return;
    if (history->count >= STRETCHES)
        join_neighbours(look, history);
    look->stretch.end_tick = look->now;
    look->stretch.resident = member->highest;
    look->stretch.page_faults = header->page_faults;
    look->stretch.processor_time = header->processor_time;
    rsinst_copy(&history->stretches[history->count % STRETCHES], &look->stretch, sizeof look->stretch);
    __atomic_add_fetch(&history->count, 1, __ATOMIC_RELEASE);
    member->highest = 0;
    /* Half a beat early is nearer than half a beat late. A full record's next stretch is already a longer one. */
    double seconds = 0.1 * (double)(UINT64_C(1) << (history->doublings + (history->count == STRETCHES)) % 32) - 0.05;
    member->next_stretch = look->now + (uint64_t)(seconds * header->ticks_per_second);
}

void rsinst_history_extend(struct member *member)
{
    const struct image_header *header = member->header;
    /* The kernel knows of a new peak that came and went between two looks. */
    uint64_t resident = header->memory_peak > member->peak ? header->memory_peak : header->resident;
    member->highest = resident > member->highest ? resident : member->highest;
    member->peak = header->memory_peak;
    if (!member->next_stretch)
        member->next_stretch = header->start_tick + (uint64_t)(0.05 * header->ticks_per_second);
    if (!header->history || header->last_tick < member->next_stretch)
        return;
    uint64_t length = __atomic_load_n(&header->length, __ATOMIC_ACQUIRE);
    /* A page beyond the file's end would kill the keeper. */
    long size = SYSTEM(lseek, member->image, 0, SEEK_END);
    char *image = size > 0 && length <= (uint64_t)size ? rsinst_map(length, MAP_SHARED, member->image, 0) : NULL;
    if (!image)
        return;
    struct look look = {image, (uint32_t)(length / RECORD_ALIGNMENT), .now = header->last_tick,
                        .tick = 1 / header->ticks_per_second};
    const struct history_record *history = record_at(&look, header->history, TYPE_HISTORY, sizeof *history);
    if (history)
        end_stretch(&look, member, (struct history_record *)history);
    SYSTEM(munmap, image, length);
}
