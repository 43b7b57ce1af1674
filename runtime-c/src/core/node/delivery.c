/* Copies images, traces and claims from the node to the run's folder. */
#include "core/node/delivery.h"

#include <sys/stat.h>

#include "core/checksum.h"
#include "core/node/snapshot.h"
#include "core/place.h"
#include "core/trace/stream.h"

enum { PIECE = 4 * 1024 * 1024 };

#define SECOND INT64_C(1000000000)

/* A parcel ends where a chunk does, however many pieces it takes. */
static long write_parcel(struct keeper *keeper, const struct member *member, uint64_t start, uint64_t end)
{
    struct delivery *delivery = &keeper->roster->delivery;
    if (keeper->trace < 0 && (keeper->trace = rsinst_open_delivered(keeper, ".trace", O_WRONLY | O_CREAT)) < 0)
        return keeper->trace;
    if (rsinst_is_nearly_full(keeper->trace))
        return -ENOSPC;
    uint64_t offset = delivery->trace_length;
    keeper->parcel.size = 0;
    struct parcel_head *head = rsinst_extend(&keeper->parcel, sizeof *head + PIECE);
    if (!head)
        return -ENOMEM;
    *head = (struct parcel_head){PARCEL_MAGIC, member->header->pid, end - start, member->header->last_parcel};
    for (size_t before = sizeof *head; start < end; before = 0) {
        long size =
            SYSTEM(pread64, member->trace, (char *)head + before, end - start < PIECE ? end - start : PIECE, start);
        long error = size > 0 ? rsinst_write_at(keeper->trace, head, before + (size_t)size, offset) : -EIO;
        if (error)
            return error;
        keeper->roster->progress++;
        start += (uint64_t)size;
        offset += before + (size_t)size;
    }
    member->header->last_parcel = delivery->trace_length + sizeof *head;
    delivery->trace_length = offset;
    return 0;
}

/* After a failure the members end their traces, and their profiles go on. */
static void send_trace(struct keeper *keeper, const struct member *member)
{
    struct image_own *own = &member->header->own;
    uint64_t start = own->trace_sent, end = __atomic_load_n(&own->trace_size, __ATOMIC_ACQUIRE);
    if (end <= start || member->trace < 0)
        return;
    long error = write_parcel(keeper, member, start, end);
    if (error) {
        keeper->roster->trace_error = (int)error;
        return;
    }
    own->trace_sent = end;
    __atomic_sub_fetch(&keeper->roster->trace_backlog, end - start, __ATOMIC_RELAXED);
    SYSTEM(fallocate, member->trace, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, end);
}

static long copy_image(struct keeper *keeper, const struct member *member)
{
    uint64_t length = __atomic_load_n(&member->header->length, __ATOMIC_ACQUIRE);
    struct image_header *copy = rsinst_extend(&keeper->images, length);
    if (!copy)
        return -ENOMEM;
    for (uint64_t done = 0; done < length;) {
        long size = SYSTEM(pread64, member->image, (char *)copy + done, length - done, done);
        if (size <= 0)
            return -EIO;
        done += (uint64_t)size;
    }
    /* Afterwards, so that the trace file has all chunks that the copy counts. */
    send_trace(keeper, member);
    copy->length = length;
    copy->flags |= IMAGE_FROM_NODE;
    copy->last_parcel = member->header->last_parcel;
    copy->checksum = member->has_ended ? rsinst_image_checksum(copy) : 0;
    return 0;
}

static long copy_images(struct keeper *keeper, bool of_ended)
{
    long error = 0;
    keeper->images.size = 0;
    EACH_MEMBER (member, keeper)
        if (!error && member->header->own.is_on_node && !member->is_delivered && member->has_ended == of_ended)
            error = copy_image(keeper, member);
    return error;
}

static long append_ended(struct keeper *keeper)
{
    struct delivery *delivery = &keeper->roster->delivery;
    long error = copy_images(keeper, true);
    if (error || keeper->images.size == 0)
        return error;
    int file = rsinst_open_delivered(keeper, ".profile", O_WRONLY | O_CREAT);
    if (file < 0)
        return file;
    error = rsinst_write_at(file, keeper->images.bytes, keeper->images.size, delivery->profile_length);
    /* A network file system may report a full disk only now. */
    long closed = SYSTEM(close, file);
    if (error || closed)
        return error ? error : closed;
    delivery->profile_length += keeper->images.size;
    EACH_MEMBER (member, keeper)
        member->is_delivered |= member->has_ended;
    return 0;
}

/* Later processes of the launch must find the claims when this roster has gone. */
static void send_claims(struct keeper *keeper)
{
    struct delivery *delivery = &keeper->roster->delivery;
    if (!keeper->roster->is_on_node)
        return;
    int own = rsinst_open(keeper->folder, CLAIMS_NAME, O_RDONLY);
    if (SYSTEM(lseek, own, 0, SEEK_END) > (long)delivery->claims_length) {
        int shared = rsinst_open_claims(keeper->place);
        delivery->claims_length = rsinst_copy_claims(own, delivery->claims_length, shared);
        SYSTEM(close, shared);
    }
    SYSTEM(close, own);
}

/* Starts anew if the run's folder has been deleted. Only what had left the node for good is lost. */
static void restore_if_deleted(struct keeper *keeper)
{
    struct delivery *delivery = &keeper->roster->delivery;
    if (*delivery->name) {
        int file = rsinst_open_delivered(keeper, ".snapshot", O_RDONLY);
        SYSTEM(close, file);
        if (file != -ENOENT && file != -ESTALE)
            return;
    } else if (rsinst_exists(AT_FDCWD, keeper->place->run_folder)) {
        return;
    }
    rsinst_snapshot_close(keeper, true);
    rsinst_make_run_folder(keeper->place, false);
    keeper->roster->was_deleted = true;
    delivery->claims_length = 0;
    EACH_MEMBER (member, keeper)
        if (member->header->own.is_on_node)
            member->header->last_parcel = 0;
}

long rsinst_deliver(struct keeper *keeper)
{
    struct delivery *delivery = &keeper->roster->delivery;
    long made = keeper->roster->lacks_folder ? rsinst_make_run_folder(keeper->place, true) : 0;
    if (made != 0 && made != -EEXIST)
        return made;
    keeper->roster->lacks_folder = false;
    bool has_ended = false, has_living = false;
    EACH_MEMBER (member, keeper) {
        has_ended |= member->header->own.is_on_node && member->has_ended;
        has_living |= member->header->own.is_on_node && !member->has_ended;
    }
    if (!has_ended && !has_living) {
        send_claims(keeper);
        rsinst_snapshot_close(keeper, true);
        return 0;
    }
    /* Often at first, for those who watch the job start. */
    int64_t now = rsinst_nanoseconds(CLOCK_REALTIME), since = now - delivery->flushed_at;
    bool is_flush_due = since < 0 || since >= (now - keeper->roster->founded < 10 * SECOND ? SECOND : 10 * SECOND);
    if (has_ended || is_flush_due)
        restore_if_deleted(keeper);
    send_claims(keeper);

    /* Ended members may fit where snapshots do not. */
    long error = rsinst_snapshot_open(keeper);
    if (keeper->snapshot < 0)
        return error;
    long lost = append_ended(keeper);
    if (!lost && !has_living) {
        rsinst_snapshot_close(keeper, true);
        return 0;
    }
    /* The latest snapshot must stand while it is all that the folder has of an ended member. */
    error = lost ? lost : copy_images(keeper, false);
    error = error ? error : rsinst_snapshot_write(keeper, keeper->images.bytes, keeper->images.size);
    if (is_flush_due) {
        rsinst_snapshot_flush(keeper);
        delivery->flushed_at = now;
    }
    return error;
}
