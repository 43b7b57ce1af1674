/* Reads the variables that say what is sampled, and when. */
#include "adapters/sample/sampler.h"
#include "rsinst_process.h"
#include "rsinst_text.h"

enum {
    /* Below these, the program would do little else than take samples. */
    SHORTEST_INTERVAL = 50 * MICROSECOND,
    SHORTEST_HARDWARE_PERIOD = 1000,
    LONGEST_NUMBER = 15, /* digits */
};

/* Reads "PERIOD" or "fRATE". */
static bool read_how_often(const char *text, struct event *event)
{
    bool is_rate = *text == 'f' || *text == 'F';
    const char *digits = text + is_rate, *end = digits;
    uint64_t number = rsinst_parse_number(&end, 10);
    if (*end || number == 0 || end - digits > LONGEST_NUMBER)
        return false;
    if (event->is_time) {
        event->period = is_rate ? SECOND / number : event->kind == EVENT_PERF ? number : number * MICROSECOND;
        return event->period >= SHORTEST_INTERVAL;
    }
    *(is_rate ? &event->frequency : &event->period) = number;
    return is_rate ? number <= SECOND / SHORTEST_INTERVAL
                   : event->code.type == PERF_TYPE_SOFTWARE || number >= SHORTEST_HARDWARE_PERIOD;
}

/* Returns what is wrong with the word, or null. */
static const char *read_event(const struct sampling *sampling, const char *word, struct event *event)
{
    *event = (struct event){.kind = EVENT_PERF};
    size_t length = 0;
    while (word[length] && word[length] != '@')
        length++;
    rsinst_copy(event->name, word, length);
    bool is_real = rsinst_event_is(event->name, "REALTIME") || rsinst_event_is(event->name, "WALLCLOCK");
    if (is_real && !sampling->is_preloaded)
        rsinst_note("warning", "REALTIME would interrupt the program's calls without `rsinst run`, so CPUTIME was "
                               "sampled; each region's time off the processor is shown all the same");
    if (rsinst_event_is(event->name, "CPUTIME") || (is_real && !sampling->is_preloaded))
        *event = (struct event){.name = "CPUTIME", .kind = EVENT_CPUTIME};
    else if (is_real)
        *event = (struct event){.name = "REALTIME", .kind = EVENT_REALTIME};
    else if (!rsinst_find_perf_event(event->name, &event->code))
        return "is unknown (`rsinst run -L` lists the events)";
    event->is_time = event->kind != EVENT_PERF || rsinst_is_perf_clock(event->code);

    for (unsigned i = 0; i < sampling->count; i++)
        if (rsinst_event_is(event->name, sampling->events[i].name))
            return "repeats an event";
    const char *usual = event->kind != EVENT_PERF ? "f200" : rsinst_setting(SETTING_PERIOD);
    const char *how_often = word[length] ? word + length + 1 : usual ? usual : "f300";
    return read_how_often(how_often, event) ? NULL : "has no usable period (such as @5000) or rate (such as @f200)";
}

/* A metric's FILE says what else its values stand for (spec/profile-format.md). */
static void define_metrics(struct event *event, bool gives_time, bool gives_hits)
{
    const char *type = event->is_time ? "double" : "uint64", *unit = event->is_time ? "sec" : "occ";
    const char *rest = gives_time ? "sample:time" : "sample";
    const char *use = !gives_hits ? rest : gives_time ? "sample:time:hits" : "sample:hits";
    event->metric = rsinst_define("metric", type, event->name, unit, use, 0);
    event->rest_metric = rsinst_define("metric", type, event->name, unit, rest, 0);
}

static void add_events(struct sampling *sampling, const char *list)
{
    char word[LONGEST_EVENT + 1];
    while ((list = rsinst_next_event(list, word))) {
        bool has_room = sampling->count + 1 < MOST_EVENTS;
        const char *fault =
            has_room ? read_event(sampling, word, &sampling->events[sampling->count]) : "is one too many";
        if (fault)
            WARN("RSINST_EVENTS: ", word, " ", fault, ", and is not sampled");
        else
            sampling->count++;
    }
}

static bool is_none(const char *list)
{
    char word[LONGEST_EVENT + 1];
    return (list = rsinst_next_event(list, word)) && rsinst_event_is(word, "none") && !rsinst_next_event(list, word);
}

void rsinst_read_events(struct sampling *sampling)
{
    const char *list = rsinst_setting(SETTING_EVENTS);
    /* Valgrind would take the walks through the stack for the program's errors. */
    if ((list && is_none(list)) || rsinst_is_under_valgrind())
        return;
    sampling->is_preloaded = rsinst_is_preloaded(SAMPLE_MODULE);
    sampling->is_asked_for = list || sampling->is_preloaded;
    add_events(sampling, list ? list : "CPUTIME");
    unsigned named = sampling->count;
    while (sampling->time_event < named && !sampling->events[sampling->time_event].is_time)
        sampling->time_event++;
    /* Every report has times. */
    if (sampling->time_event == named) {
        read_event(sampling, "CPUTIME", &sampling->events[named]);
        sampling->count++;
    }
    for (unsigned i = 0; i < sampling->count; i++)
        define_metrics(&sampling->events[i], i == sampling->time_event, i < named || named == 0);

    bool is_real = sampling->events[sampling->time_event].kind == EVENT_REALTIME;
    sampling->time_kind = is_real ? TIME_REAL : list && sampling->is_preloaded ? TIME_PROCESSOR : TIME_WALL;
    sampling->off_metric =
        rsinst_define("metric", "double", "off_cpu_time", "sec", is_real ? "sample" : "sample:time", 0);
    sampling->epoch = !rsinst_is_on(SETTING_DELAY_SAMPLING, false);
    sampling->is_serial_only = rsinst_is_on(SETTING_SERIAL_ONLY, false);
}

void rsinst_describe_sampling(struct sampling *sampling)
{
    static const char *const kinds[] = {[TIME_WALL] = "wall ", [TIME_PROCESSOR] = "processor ", [TIME_REAL] = "real "};
    uint32_t generation = rsinst_generation();
    if (__atomic_load_n(&sampling->generation, __ATOMIC_RELAXED) == generation ||
        __atomic_exchange_n(&sampling->generation, generation, __ATOMIC_RELAXED) == generation)
        return;
    char buffer[48];
    struct text note = TEXT_IN(buffer);
    APPEND(&note, kinds[sampling->time_kind]);
    rsinst_append_number(&note, sampling->events[sampling->time_event].period, 10);
    rsinst_note("samples", buffer);
}
