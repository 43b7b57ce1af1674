/* Decides whether the rules leave a region out. */
#include "core/filter/rules.h"
#include "core/regions.h"

enum field { MARKER, KIND, ROLE, SHORT_NAME, NAME, FILE_NAME, FIELDS };

/* A module procedure's names in Score-P and under gfortran, ifort and flang: what stands around module and name. */
static const char *const module_spellings[][3] = {
    {"", ".", ""}, {"", ".", "_"}, {"__", "_MOD_", ""}, {"", "_mp_", "_"}, {"_QM", "P", ""},
};

/* A region with all that it may be called. */
struct subject {
    const char *fields[FIELDS];
    enum filtering filtering;
    struct signature signature;
    const char *fortran[3 + COUNT_OF(module_spellings)];
    size_t fortran_count;
};

/* The most room that a subject takes for a record of this length: its fields, its spellings and its signature. */
#define SUBJECT_ROOM(length) ((2 + COUNT_OF(module_spellings)) * (2 * (length) + 16) + SIGNATURE_ROOM(length))

/* Ends the string that began at `start`, and returns it. */
static const char *finish(struct text *room, size_t start)
{
    rsinst_append_bytes(room, "", 1);
    return room->start + start;
}

static void add_fortran_spellings(struct subject *subject, struct text *room)
{
    const char *name = subject->fields[NAME], *short_name = subject->fields[SHORT_NAME];
    size_t start = room->length, module = 0;
    APPEND(room, short_name, "_");
    subject->fortran[subject->fortran_count++] = finish(room, start);
    subject->fortran[subject->fortran_count++] = name;
    subject->fortran[subject->fortran_count++] = short_name;
    while (name[module] && !rsinst_after(name + module, "::"))
        module++;
    for (size_t i = 0; name[module] && i < COUNT_OF(module_spellings); i++) {
        start = room->length;
        APPEND(room, module_spellings[i][0]);
        rsinst_append_bytes(room, name, module);
        APPEND(room, module_spellings[i][1], short_name, module_spellings[i][2]);
        subject->fortran[subject->fortran_count++] = finish(room, start);
    }
}

static void describe(struct subject *subject, const char *record, struct text room)
{
    const char **fields = subject->fields;
    for (int field = 0; field < FIELDS; field++) {
        size_t start = room.length;
        record = rsinst_append_unescaped(&room, record);
        fields[field] = finish(&room, start);
    }
    fields[NAME] = *fields[NAME] ? fields[NAME] : fields[SHORT_NAME];
    subject->fortran_count = 0;
    const char *extension = rsinst_after_last(fields[FILE_NAME], '.');
    if (subject->filtering == FILTER_FUNCTION && extension != fields[FILE_NAME] && rsinst_upper(*extension) == 'F')
        add_fortran_spellings(subject, &room);
    subject->signature = rsinst_signature_of(fields[NAME], room.start + room.length);
}

/* Functions' paths are absolute, so a relative pattern is compared with their ends. */
static bool matches_file(const struct filter *filter, const char *pattern, const char *path)
{
    if (!*path)
        return false;
    rsinst_take(&pattern, "./");
    /* An annotation has the path that the compiler was given. */
    if (*path != '/' && rsinst_after(pattern, "*/") && rsinst_glob_matches(pattern + 2, path, false))
        return true;
    bool has_folder = rsinst_is_one_of('/', pattern);
    if (rsinst_glob_matches(pattern, rsinst_after_last(path, '/'), false))
        return true;
    for (const char *c = path; has_folder && *c; c++)
        if (*c == '/' && rsinst_glob_matches(pattern, c + 1, false))
            return true;
    return (has_folder || !filter->is_tau) && rsinst_glob_matches(pattern, path, false);
}

static bool matches_name(const struct rule *rule, const struct subject *subject)
{
    const char *const *fields = subject->fields;
    if (subject->filtering == FILTER_MPI && !rsinst_after(rule->signature.name.start, "MPI_"))
        return false;
    for (size_t i = 0; i < subject->fortran_count; i++)
        if (rsinst_glob_matches(rule->pattern, subject->fortran[i], true))
            return true;
    return rsinst_glob_matches(rule->pattern, fields[NAME], false) || rsinst_equal(rule->pattern, fields[SHORT_NAME]) ||
           (subject->filtering != FILTER_ANNOTATION && rsinst_signature_covers(&rule->signature, &subject->signature));
}

/* The stack will not do, because a signal handler's may be small and names have no limit. */
static bool make_room(struct filter *filter, size_t size)
{
    if (size > filter->scratch_size) {
        filter->scratch = rsinst_allocate(2 * size);
        filter->scratch_size = filter->scratch ? 2 * size : 0;
    }
    return filter->scratch;
}

bool rsinst_filter_excludes(struct filter *filter, const char *record)
{
    struct subject subject;
    subject.filtering = rsinst_kind_of(record)->filtering;
    if (subject.filtering == FILTER_NEVER || !make_room(filter, SUBJECT_ROOM(rsinst_length(record))))
        return false;
    describe(&subject, record, rsinst_text(filter->scratch, filter->scratch_size));
    bool is_excluded[TARGETS];
    for (int target = 0; target < TARGETS; target++)
        is_excluded[target] = subject.filtering == FILTER_FUNCTION && filter->is_required[target];
    for (struct rule *rule = filter->first; rule; rule = rule->next) {
        if (rule->target == TARGET_FILE ? !matches_file(filter, rule->pattern, subject.fields[FILE_NAME])
                                        : !matches_name(rule, &subject))
            continue;
        is_excluded[rule->target] = rule->excludes;
        if (!rule->has_matched)
            rsinst_filter_note(filter, rule, "matched");
        rule->has_matched = true;
    }
    return is_excluded[TARGET_FILE] || is_excluded[TARGET_NAME];
}
