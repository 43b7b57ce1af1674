/* Requests to keep a binary, and who serves them.
 *
 * The first process of a node to meet a binary writes its record to REQUESTS/NAME, and marks that with NAME.pending.
 * The first node to make REQUESTS/NAME in the run's folder does the copying, unless an earlier run has done it. */
#include "core/binaries.h"

#include <sys/stat.h>

#include "core/extract.h"
#include "rsinst_text.h"

#define REQUESTS ".binaries"
#define KEPT "../binaries"

enum { NAME_SIZE = 192, SLICE = 8 * 1024 * 1024 };

/* Mapped, because a thread with a small stack may end the process. */
struct work {
    const struct place *place;
    uint64_t budget;
    char record[3 * PATH_MAX + 256];
    char path[PATH_MAX];
    struct extract_room room;
};

static int open_folder(int parent, const char *name)
{
    return rsinst_open(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
}

static int open_folder_of_requests(const struct place *place)
{
    return open_folder(AT_FDCWD, *place->node_folder ? place->node_folder : place->run_folder);
}

static const char *joined(char name[NAME_SIZE], const char *start, const char *end)
{
    struct text text = rsinst_text(name, NAME_SIZE);
    APPEND(&text, start, end);
    return name;
}

/* Of a module's record. */
enum { BUILD_ID_FIELD = 2, KEY_FIELD, STAMP_FIELD, PATH_FIELD };

static struct stamp stamp_of(const char *record)
{
    struct stamp stamp;
    const char *text = rsinst_record_field(record, STAMP_FIELD);
    for (size_t i = 0; i < COUNT_OF(stamp.numbers); i++) {
        stamp.numbers[i] = rsinst_parse_number(&text, 10);
        text += *text == ':';
    }
    return stamp;
}

void rsinst_binaries_request(const char *record)
{
    const char *build_id = rsinst_after(record, "@rsinst1|module|");
    uint64_t size = build_id ? stamp_of(record).numbers[0] : 0;
    if (size == 0)
        return;
    /* Stripping changes the size, but not the build id. */
    char name[NAME_SIZE];
    struct text text = TEXT_IN(name);
    APPEND(&text, REQUESTS "/");
    rsinst_append_unescaped(&text, *build_id == '|' ? build_id + 1 : build_id);
    APPEND(&text, "-");
    rsinst_append_number(&text, size, 10);

    int folder = open_folder_of_requests(&rsinst_process->place);
    SYSTEM(mkdirat, folder, REQUESTS, 0777);
    int request = rsinst_open(folder, name, O_WRONLY | O_CREAT | O_EXCL);
    if (request >= 0) {
        APPEND(&text, ".pending");
        if (rsinst_write_at(request, record, rsinst_length(record), 0) == 0)
            SYSTEM(close, rsinst_open(folder, name, O_WRONLY | O_CREAT));
        SYSTEM(close, request);
    }
    SYSTEM(close, folder);
}

/* Whether this node copies the binary. The mark of the request grows by a byte to remember that. */
static bool claim(int requests, const char *pending, int run, const char *name)
{
    char path[NAME_SIZE];
    struct stat facts = {0};
    int mark = rsinst_open(requests, pending, O_WRONLY);
    SYSTEM(fstat, mark, &facts);
    bool is_ours = facts.st_size > 0;
    if (!is_ours) {
        SYSTEM(mkdirat, run, REQUESTS, 0777);
        int file = rsinst_open(run, joined(path, REQUESTS "/", name), O_WRONLY | O_CREAT | O_EXCL);
        is_ours = file >= 0 && rsinst_write_at(mark, "\n", 1, 0) == 0;
        SYSTEM(close, file);
    }
    SYSTEM(close, mark);
    return is_ours;
}

/* Goes on with the copy. Returns false if some is left for later. */
static bool copy(struct work *work, int requests, int run, const char *name)
{
    char stem[NAME_SIZE], kept[NAME_SIZE], draft[NAME_SIZE];
    joined(kept, joined(stem, KEPT "/", name), ".elf");
    joined(draft, joined(stem, REQUESTS "/", name), ".draft");
    long result = -EEXIST;
    if (!rsinst_exists(run, kept)) {
        int request = rsinst_open(requests, name, O_RDONLY);
        long length = SYSTEM(read, request, work->record, sizeof work->record - 1);
        SYSTEM(close, request);
        work->record[length < 0 ? 0 : length] = '\0';
        struct text path = TEXT_IN(work->path);
        rsinst_append_unescaped(&path, rsinst_record_field(work->record, PATH_FIELD));

        int file = rsinst_open(run, draft, O_WRONLY | O_CREAT);
        result = rsinst_extract(work->path, stamp_of(work->record), file, &work->budget, &work->room);
        /* A network file system may report a full disk only now. */
        long closed = SYSTEM(close, file);
        result = closed ? closed : result;
    }
    if (result == 0) {
        SYSTEM(mkdirat, run, KEPT, 0777);
        result = SYSTEM(renameat2, run, draft, run, kept, 0);
    }
    if (result < 0)
        SYSTEM(unlinkat, run, draft, 0);
    return result != EXTRACT_UNFINISHED;
}

static void serve(int requests, const char *entry, void *context)
{
    struct work *work = context;
    const char *suffix = rsinst_after_last(entry, '.');
    if (!rsinst_equal(suffix, "pending") || work->budget == 0)
        return;
    char name[NAME_SIZE];
    struct text text = TEXT_IN(name);
    rsinst_append_bytes(&text, entry, (size_t)(suffix - 1 - entry));
    int run = open_folder(AT_FDCWD, work->place->run_folder);
    bool is_ours = !*work->place->node_folder || claim(requests, entry, run, name);
    if (!is_ours || copy(work, requests, run, name))
        SYSTEM(unlinkat, requests, entry, 0);
    SYSTEM(close, run);
}

bool rsinst_binaries_advance(const struct place *place)
{
    int folder = open_folder_of_requests(place), requests = open_folder(folder, REQUESTS);
    SYSTEM(close, folder);
    if (requests < 0)
        return false;
    /* Two that copy at once, for want of a keeper, write the same bytes to the same places. */
    struct work *work = rsinst_map(sizeof *work, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool is_unfinished = false;
    if (work) {
        work->place = place;
        work->budget = SLICE;
        rsinst_each_entry(requests, serve, work);
        is_unfinished = work->budget == 0;
        SYSTEM(munmap, work, sizeof *work);
    }
    SYSTEM(close, requests);
    return is_unfinished;
}

static void remove_entry(int folder, const char *entry, void *unused)
{
    (void)unused;
    SYSTEM(unlinkat, folder, entry, 0);
}

void rsinst_binaries_forget(int node_folder)
{
    int requests = open_folder(node_folder, REQUESTS);
    if (requests < 0)
        return;
    rsinst_each_entry(requests, remove_entry, NULL);
    SYSTEM(close, requests);
    SYSTEM(unlinkat, node_folder, REQUESTS, AT_REMOVEDIR);
}
