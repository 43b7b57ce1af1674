/* The keeper's look at each process of its node. */
#include "core/node/members.h"

#include "core/checksum.h"
#include "core/image.h"
#include "core/node/history.h"
#include "core/proc.h"
#include "core/usage.h"

enum { EXEC_NANOSECONDS = 200000000, HALF_A_SECOND = 500000000 };

void *rsinst_extend(struct buffer *buffer, size_t size)
{
    enum { UNIT = 64 * 1024 };
    if (buffer->size + size > buffer->capacity) {
        size_t capacity = (2 * (buffer->size + size) + UNIT - 1) / UNIT * UNIT;
        long moved = buffer->bytes ? SYSTEM(mremap, buffer->bytes, buffer->capacity, capacity, MREMAP_MAYMOVE)
                                   : (long)rsinst_map(capacity, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (moved <= 0)
            return NULL;
        *buffer = (struct buffer){(char *)rsinst_at((uint64_t)moved), buffer->size, capacity};
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

void rsinst_release(struct buffer *buffer)
{
    if (buffer->bytes)
        SYSTEM(munmap, buffer->bytes, buffer->capacity);
    *buffer = (struct buffer){0};
}

static int open_file(struct keeper *keeper, uint32_t number, const char *ending)
{
    char name[MEMBER_NAME_SIZE];
    struct text text = TEXT_IN(name);
    rsinst_append_member_name(&text, keeper->roster, number, ending);
    int file = rsinst_open(keeper->folder, name, O_RDWR);
    if (file >= keeper->roster->keeper_files)
        keeper->roster->keeper_files = file + 1;
    return file;
}

static void remove_file(const struct keeper *keeper, uint32_t number, const char *ending)
{
    char name[MEMBER_NAME_SIZE];
    struct text text = TEXT_IN(name);
    rsinst_append_member_name(&text, keeper->roster, number, ending);
    SYSTEM(unlinkat, keeper->folder, name, 0);
}

/* In another time namespace, the monotonic clock has another origin. */
static struct clock translated(struct clock clock)
{
    int64_t behind = clock.origin - rsinst_clock_origin();
    if (behind > HALF_A_SECOND || behind < -HALF_A_SECOND) {
        clock.first_nanosecond += behind;
        clock.offset -= behind;
    }
    return clock;
}

static int take_on(struct keeper *keeper, uint32_t number)
{
    int image = open_file(keeper, number, ".profile");
    if (image < 0)
        return image == -EMFILE || image == -ENFILE ? image : 0;
    struct image_header copy = {0};
    if (SYSTEM(pread64, image, &copy, sizeof copy, 0) != sizeof copy || copy.own.member != number) {
        SYSTEM(close, image);
        return 0;
    }
    struct image_header *header = rsinst_map(sizeof *header, MAP_SHARED, image, 0);
    struct member *member = header ? rsinst_extend(&keeper->members, sizeof *member) : NULL;
    if (!member) {
        SYSTEM(munmap, header, header ? sizeof *header : 0);
        SYSTEM(close, image);
        return -ENOMEM;
    }
    *member = (struct member){number, image, -1, header, .clock = translated(header->own.clock)};
    header->own.is_taken_on = true;
    return 0;
}

static void take_on_new_members(struct keeper *keeper)
{
    for (; keeper->met < __atomic_load_n(&keeper->roster->members, __ATOMIC_ACQUIRE); keeper->met++) {
        int error = take_on(keeper, keeper->met);
        /* There will be room when others have ended. */
        if (error && keeper->members.size > 0 && !keeper->roster->error)
            return;
        keeper->skipped = error && keeper->roster->is_on_node ? error : keeper->skipped;
        keeper->await_until = 0;
    }
}

/* What is done ten times a second for each process that lives, even while it hangs. The image is the keeper's to write
 * to meanwhile, and goes to the run's folder afterwards. Whatever else watches a process from outside belongs here. */
static void look_at(struct member *member)
{
    rsinst_note_usage(member->header);
    rsinst_stamp(member->header, &member->clock);
    rsinst_history_extend(member);
}

/* Whether a process that has lost its image is not on its way out, and so has called exec. */
static bool lives_on(const struct member *member)
{
    enum { IS_EXITING = 4 };
    char stat[512];
    return rsinst_read_process_file(member->header->pid, "stat", stat, sizeof stat) &&
           !(rsinst_stat_number(stat, STAT_FLAGS) & IS_EXITING);
}

static void note_death(struct keeper *keeper, struct member *member, bool is_now)
{
    struct image_header *header = member->header;
    if (is_now)
        rsinst_stamp(header, &member->clock);
    if (header->state == STATE_OPEN)
        header->state = STATE_DIED;
    if (!header->own.is_on_node)
        rsinst_seal(member->image);
    if (keeper->living == 0 && !keeper->await_until && lives_on(member))
        keeper->await_until = rsinst_nanoseconds(CLOCK_MONOTONIC) + EXEC_NANOSECONDS;
}

void rsinst_members_inspect(struct keeper *keeper, bool is_prompt)
{
    uint32_t met_before = keeper->met;
    take_on_new_members(keeper);
    /* Of several, any may have ended earlier. */
    bool is_now = is_prompt && keeper->living + keeper->met - met_before == 1;

    keeper->living = 0;
    EACH_MEMBER (member, keeper) {
        member->has_ended = !rsinst_is_locked(keeper->file, LOCK_OF_MEMBERS + (uint64_t)member->number, 1);
        keeper->living += !member->has_ended;
        if (member->header->own.is_on_node && member->trace < 0)
            member->trace = open_file(keeper, member->number, ".trace");
    }
    EACH_MEMBER (member, keeper) {
        struct image_header *header = member->header;
        uint8_t turn = TURN_FREE;
        member->is_delivered = member->has_ended && !header->own.is_on_node;
        /* The first round finds its starter barely begun, and a short run would have to wait for the look's end. */
        if ((keeper->roster->rounds == 0 && !member->has_ended) ||
            !__atomic_compare_exchange_n(&header->own.turn, &turn, TURN_OF_KEEPER, false, __ATOMIC_ACQUIRE,
                                         __ATOMIC_RELAXED))
            continue;
        /* A process that loads a measured library anew goes on in its image, as another member. */
        bool is_same = header->own.member == member->number;
        if (is_same && member->has_ended)
            note_death(keeper, member, is_now);
        else if (is_same)
            look_at(member);
        __atomic_store_n(&header->own.turn, is_same && member->has_ended ? TURN_OVER : TURN_FREE, __ATOMIC_RELEASE);
    }
}

void rsinst_members_dismiss(struct keeper *keeper, bool is_for_all)
{
    struct member *kept = (struct member *)keeper->members.bytes;
    EACH_MEMBER (member, keeper) {
        if (!member->is_delivered && !is_for_all) {
            *kept++ = *member;
            continue;
        }
        if (member->is_delivered)
            remove_file(keeper, member->number, ".profile");
        if (member->is_delivered && member->trace >= 0)
            remove_file(keeper, member->number, ".trace");
        rsinst_release(&member->known);
        SYSTEM(munmap, member->header, sizeof *member->header);
        SYSTEM(close, member->image);
        SYSTEM(close, member->trace);
    }
    keeper->members.size = (uintptr_t)kept - (uintptr_t)keeper->members.bytes;
}
