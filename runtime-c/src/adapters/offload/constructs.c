/* The regions of the constructs. */
#include "adapters/library/named.h"
#include "adapters/offload/offload.h"
#include "rsinst_text.h"
#include "rsinst_trace.h"

static const char *const names[] = {
    [TARGET] = "omp target",
    [TARGET_ENTER_DATA] = "omp target enter data",
    [TARGET_EXIT_DATA] = "omp target exit data",
    [TARGET_UPDATE] = "omp target update",
    [TARGET_MEMCPY] = "omp_target_memcpy",
};

/* Counts from the end, since a file's name may have semicolons too. Returns the line, or 0. */
static unsigned read_place(const char *text, struct text *file)
{
    enum { BEFORE_LINE = 3, BEFORE_FUNCTION, SEPARATORS };
    const char *separators[SEPARATORS];
    size_t found = 0;
    for (size_t at = rsinst_length(text); at > 1 && found < SEPARATORS; at--)
        if (text[at - 1] == ';')
            separators[found++] = &text[at - 1];
    if (found < SEPARATORS)
        return 0;
    const char *digits = separators[BEFORE_LINE] + 1;
    unsigned line = (unsigned)rsinst_parse_number(&digits, 10);
    if (line)
        rsinst_append_bytes(file, text + 1, (size_t)(separators[BEFORE_FUNCTION] - text - 1));
    return line;
}

/* A kernel's symbol is __omp_offloading_DISK_FILE_FUNCTION_lLINE, with a number after it if the line has several. */
static unsigned read_symbol(const char *symbol, struct text *name)
{
    const char *function = symbol ? rsinst_after(symbol, "__omp_offloading_") : NULL, *last = NULL;
    for (int numbers = 0; function && numbers < 2; numbers++) {
        rsinst_parse_number(&function, 16);
        function = rsinst_after(function, "_");
    }
    for (const char *at = function; at && *at; at++)
        if (at[0] == '_' && at[1] == 'l' && at[2] >= '0' && at[2] <= '9')
            last = at;
    if (!last)
        return 0;
    APPEND(name, " in ");
    rsinst_append_bytes(name, function, (size_t)(last - function));
    last += 2;
    return (unsigned)rsinst_parse_number(&last, 10);
}

static rsinst_site site_of(const struct target_call *call)
{
    char file_buffer[600], name_buffer[200];
    struct text file = TEXT_IN(file_buffer), name = TEXT_IN(name_buffer);
    APPEND(&name, names[call->construct]);
    unsigned line = call->place && call->place->text ? read_place(call->place->text, &file) : 0;
    if (!line && call->kernel)
        line = read_symbol(rsinst_target_kernel_symbol(call->kernel), &name);
    return rsinst_site_placed("offload", "wrapper", names[call->construct], name.start, file.start, line);
}

/* One entry point may call another, and a linked wrapper a preloaded one. Only the outermost counts. */
bool rsinst_target_prepare(struct target_call *call)
{
    call->node = NULL;
    call->is_open = call->follows_clauses = false;
    if (!rsinst_offloading() || rsinst_target_open_call())
        return false;
    call->site = site_of(call);
    return call->site != NULL;
}

void rsinst_target_begin(struct target_call *call)
{
    const struct offloading *state = rsinst_offloading();
    call->is_open = pthread_setspecific(state->open_call, call) == 0;
    if (!call->is_open)
        return;
    bool is_reported = __atomic_load_n(&state->is_reported, __ATOMIC_RELAXED);
    call->follows_clauses = call->node && !is_reported && rsinst_target_note_presence(call);
    rsinst_device_is_working(true);
    call->start = rsinst_trace_now();
}

void rsinst_target_end(struct target_call *call, bool has_offloaded)
{
    if (!call->is_open)
        return;
    struct offloading *state = rsinst_offloading();
    if (!has_offloaded && !__atomic_exchange_n(&state->has_noted_fallback, true, __ATOMIC_RELAXED))
        rsinst_note("warning", "Some of OpenMP's target regions ran on the host. If they should not have, check that "
                               "the node has the device and its driver; OMP_TARGET_OFFLOAD=mandatory shows the cause.");
    if (call->follows_clauses && has_offloaded && !__atomic_load_n(&state->is_reported, __ATOMIC_RELAXED))
        rsinst_target_follow_clauses(call, rsinst_trace_now());
    rsinst_device_is_working(false);
    pthread_setspecific(state->open_call, NULL);
    call->is_open = false;
}
