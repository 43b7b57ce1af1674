/* Finds the folder of the run, without a word between its processes. */
#include "core/place.h"

#include <sys/auxv.h>
#include <sys/vfs.h>

/* File systems on which a shared mapping is slow, or is not kept up to date: statfs(2) and their own sources. */
static const uint32_t remote_file_systems[] = {
    0x6969,     /* NFS */
    0x0bd00bd0, /* Lustre */
    0x47504653, /* GPFS */
    0x19830326, /* BeeGFS */
    0xaad7aaea, /* PanFS */
    0x00c36400, /* Ceph */
    0x18031977, /* WekaFS */
    0x20030528, /* OrangeFS */
    0x5346414f, /* OpenAFS */
    0x6b414653, /* kAFS */
    0xff534d42, /* CIFS */
    0xfe534d42, /* SMB2 */
    0x65735546, /* FUSE */
    0x01021997, /* 9P */
    0x01161970, /* GFS2 */
    0x7461636f, /* OCFS2 */
};

static bool is_remote(const char *folder)
{
    struct statfs facts = {0};
    SYSTEM(statfs, folder, &facts);
    for (size_t i = 0; i < COUNT_OF(remote_file_systems); i++)
        if ((uint32_t)facts.f_type == remote_file_systems[i])
            return true;
    return false;
}

static void append_file_host(struct text *text)
{
    size_t start = text->length;
    rsinst_append_host(text);
    for (char *c = text->start + start; *c; c++)
        if (*c == '/' || (*c == '.' && c == text->start + start))
            *c = '_';
}

void rsinst_append_image_name(struct text *text, struct identity identity, unsigned number)
{
    append_file_host(text);
    const uint64_t parts[] = {identity.pid, identity.start, number};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        APPEND(text, "-");
        rsinst_append_number(text, parts[i], 10);
    }
    APPEND(text, ".profile");
}

const char *rsinst_run_folder(void)
{
    return rsinst_process->place.run_folder;
}

const char *rsinst_image_name(void)
{
    return rsinst_process->place.image_name;
}

int rsinst_open_image_folder(void)
{
    const struct place *place = &rsinst_process->place;
    return rsinst_open(AT_FDCWD, *place->node_folder ? place->node_folder : place->run_folder,
                       O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
}

void rsinst_place_on_node(struct place *place)
{
    char host[80];
    struct text host_text = TEXT_IN(host);
    rsinst_append_host(&host_text);
    const char *parents[] = {"/dev/shm", rsinst_variable("TMPDIR"), "/tmp"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        if (!parents[i] || *parents[i] != '/' || SYSTEM(faccessat, AT_FDCWD, parents[i], W_OK) != 0 ||
            is_remote(parents[i]))
            continue;
        struct text text = TEXT_IN(place->node_folder);
        APPEND(&text, parents[i], "/rsinst-");
        rsinst_append_number(&text, rsinst_hash_text(rsinst_hash_text(HASH_START, host), place->run_folder), 16);
        if (!text.cut)
            return;
    }
    *place->node_folder = '\0';
}

/* Absolute, because the program may change its directory. */
static void append_experiment(struct text *path)
{
    const char *chosen = rsinst_setting(SETTING_OUT);
    if (!chosen || *chosen != '/') {
        long size = SYSTEM(getcwd, path->start, path->capacity);
        path->length = size > 0 && *path->start == '/' ? (size_t)size - 1 : 0;
        APPEND(path, path->length ? "/" : "./");
    }
    const char *program = rsinst_after_last(program_invocation_name ? program_invocation_name : "", '/');
    if (chosen)
        APPEND(path, chosen);
    else
        APPEND(path, *program ? program : "program", ".rsinst");
}

/* Makes a folder and its parents. Returns 0, or the negated error number, which is -EEXIST if it was there. */
static long make_folders(char *path)
{
    long result = SYSTEM(mkdirat, AT_FDCWD, path, 0777);
    if (result != -ENOENT)
        return result;
    for (char *c = path + 1; *c; c++) {
        if (*c == '/') {
            *c = '\0';
            SYSTEM(mkdirat, AT_FDCWD, path, 0777);
            *c = '/';
        }
    }
    return SYSTEM(mkdirat, AT_FDCWD, path, 0777);
}

/* `experiment` is the start of the place's `run_folder`. */
static void name_run(struct text experiment, uint64_t key)
{
    APPEND(&experiment, "/run-");
    rsinst_append_number(&experiment, key, 16);
}

/* Without a launcher, a run is named after its first process, so that descendants can find it. */
static long join_family(struct place *place, struct text experiment, const struct lineage *lineage)
{
    char machine[200];
    struct text text = TEXT_IN(machine);
    rsinst_append_machine(&text);
    rsinst_append_host(&text);
    uint64_t base = rsinst_hash_text(HASH_START, machine);
    for (unsigned i = 0; i < lineage->count; i++) {
        name_run(experiment, rsinst_hash(base, &lineage->members[i], sizeof(struct identity)));
        if (rsinst_exists(AT_FDCWD, place->run_folder)) {
            place->is_child = true;
            place->is_below_reaper = i > 0 && lineage->members[i].pid == 1;
            return 0;
        }
    }
    name_run(experiment, rsinst_hash(base, &lineage->members[0], sizeof(struct identity)));
    return SYSTEM(mkdirat, AT_FDCWD, place->run_folder, 0777);
}

static uint64_t mark_of(struct identity identity)
{
    return rsinst_hash(HASH_START, &identity, sizeof identity) | 1;
}

/* Marks the rank as this process's, in a file of this host: only there are small writes sure to be coherent.
 * Returns -EEXIST if it is taken, unless by an ancestor or by this process before exec. */
static long claim_rank(struct place *place, const struct lineage *lineage)
{
    char name[96];
    struct text text = TEXT_IN(name);
    APPEND(&text, ".ranks-");
    append_file_host(&text);
    int folder = rsinst_open(AT_FDCWD, place->run_folder, O_RDONLY | O_DIRECTORY);
    if (folder < 0)
        return folder;
    int file = rsinst_open(folder, name, O_RDWR | O_CREAT);
    SYSTEM(close, folder);
    if (file < 0)
        return file;
    uint64_t own = mark_of(lineage->members[0]), mark = 0, offset = (uint64_t)place->rank * sizeof mark;
    SYSTEM(pread64, file, &mark, sizeof mark, offset);
    long result = mark ? -EEXIST : rsinst_write_at(file, &own, sizeof own, offset);
    SYSTEM(close, file);
    for (unsigned i = 0; i < lineage->count; i++)
        place->is_child |= mark == mark_of(lineage->members[i]);
    return place->is_child ? 0 : result;
}

/* A launch may run the program several times, and some launchers give no job id: the run is the first with this key
 * that lacks this rank. */
static long join_launch(struct place *place, struct text experiment, const struct lineage *lineage, uint64_t key)
{
    for (;; key++) {
        name_run(experiment, key);
        long result = SYSTEM(mkdirat, AT_FDCWD, place->run_folder, 0777);
        if (result != 0 && result != -EEXIST)
            return result;
        result = claim_rank(place, lineage);
        if (result != -EEXIST)
            return result;
    }
}

bool rsinst_place_choose(struct process *process)
{
    /* Whoever starts a set-uid program chooses its environment and directory. */
    if (getauxval(AT_SECURE)) {
        WARN("a set-uid or set-gid program is not measured");
        return false;
    }
    struct place *place = &process->place;
    struct text experiment = TEXT_IN(place->run_folder);
    append_experiment(&experiment);
    long result = experiment.length + 32 > experiment.capacity ? -ENAMETOOLONG : make_folders(place->run_folder);

    if (result == 0 || result == -EEXIST) {
        struct lineage lineage;
        rsinst_read_lineage(&lineage, COUNT_OF(lineage.members));
        struct launch launch = rsinst_find_launch(&lineage);
        place->rank = launch.rank;
        place->size = launch.size;
        int storage = rsinst_choice(SETTING_STORAGE);
        bool on_node = storage == STORAGE_NODE || (storage == STORAGE_AUTO && is_remote(place->run_folder));
        if (launch.rank < 0 || (launch.size == 1 && !launch.is_spawned))
            result = join_family(place, experiment, &lineage);
        else
            result = join_launch(place, experiment, &lineage, launch.key);
        if (on_node)
            rsinst_place_on_node(place);
    }
    if (result != 0) {
        place->run_folder[experiment.length] = '\0';
        WARN("cannot write to ", place->run_folder, ": ", rsinst_error_text(result),
             "; this run is not measured (RSINST_OUT chooses another folder)");
    }
    return result == 0;
}
