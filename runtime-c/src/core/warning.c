/* The one line that the runtime may add to the program's standard error. */
#include <signal.h>

#include "core/image.h"
#include "core/node/roster.h"
#include "rsinst_text.h"

const char *rsinst_error_text(long error)
{
    /* strerror may allocate and load a locale. */
    static const struct {
        int number;
        const char *text;
    } errors[] = {
        {EACCES, "permission denied"},           {EPERM, "permission denied"},
        {EROFS, "the file system is read-only"}, {ENOSPC, "the disk is full"},
        {EDQUOT, "the disk quota is used up"},   {EFBIG, "the file-size limit is reached"},
        {ENOENT, "no such file or folder"},      {ENOTDIR, "a part of the path is not a folder"},
        {ENAMETOOLONG, "the path is too long"},  {EMFILE, "too many files are open"},
        {ENOMEM, "the file cannot be mapped"},
    };
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].number == -error)
            return errors[i].text;
    return "an input or output error";
}

/* Signals are blocked, so one that the write raises can be taken back before it ends the program. */
static void write_error(const struct text *line)
{
    long result = SYSTEM(write, STDERR_FILENO, line->start, line->length);
    if (result == -EPIPE || result == -EFBIG) {
        uint64_t raised = UINT64_C(1) << ((result == -EPIPE ? SIGPIPE : SIGXFSZ) - 1);
        SYSTEM(rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    }
}

void rsinst_warn_all(const char *const *strings)
{
    char buffer[1024];
    struct text line = rsinst_text(buffer, sizeof buffer - 1);
    APPEND(&line, "rsinst: ");
    const char *message = buffer + line.length;
    rsinst_append_all(&line, strings);
    for (char *c = buffer; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';

    struct guard guard = rsinst_guard_and_lock();
    rsinst_image_note(0, "warning", message, rsinst_length(message));
    struct roster *roster = rsinst_process->membership.roster;
    bool is_first =
        !rsinst_process->has_warned && !(roster && __atomic_exchange_n(&roster->has_warned, true, __ATOMIC_RELAXED));
    rsinst_process->has_warned = true;
    if (is_first) {
        line.capacity++;
        APPEND(&line, "\n");
        write_error(&line);
    }
    rsinst_unguard(guard);
}
