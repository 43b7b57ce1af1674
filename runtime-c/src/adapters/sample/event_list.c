/* Reads the variables that say what is sampled, and when. */
#include "adapters/sample/sampler.h"
#include "rsinst_text.h"

enum {
    SECOND = 1000000000,
    MICROSECOND = 1000,
    /* Below these, the program would do little else than take samples. */
    SHORTEST_INTERVAL = 50 * MICROSECOND,
    SHORTEST_HARDWARE_PERIOD = 1000,
    LONGEST_NUMBER = 15, /* digits */
};

struct settings rsinst_sampling;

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
static const char *read_event(const char *word, struct event *event)
{
    *event = (struct event){.kind = EVENT_PERF};
    size_t length = 0;
    while (word[length] && word[length] != '@')
        length++;
    rsinst_copy(event->name, word, length);
    if (rsinst_event_is(event->name, "CPUTIME"))
        *event = (struct event){.name = "CPUTIME", .kind = EVENT_CPUTIME};
    else if (rsinst_event_is(event->name, "REALTIME") || rsinst_event_is(event->name, "WALLCLOCK"))
        *event = (struct event){.name = "REALTIME", .kind = EVENT_REALTIME};
    else if (!rsinst_find_perf_event(event->name, &event->code))
        return "is unknown";
    event->is_time = event->kind != EVENT_PERF || rsinst_is_perf_clock(event->code);

    for (unsigned i = 0; i < rsinst_sampling.count; i++)
        if (rsinst_event_is(event->name, rsinst_sampling.events[i].name))
            return "repeats an event";
    const char *usual = event->kind != EVENT_PERF ? "f200" : rsinst_setting(SETTING_PERIOD);
    const char *how_often = word[length] ? word + length + 1 : usual ? usual : "f300";
    return read_how_often(how_often, event) ? NULL : "has a period or rate that cannot be used";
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

static void add_events(const char *list)
{
    struct settings *settings = &rsinst_sampling;
    char word[LONGEST_EVENT + 1];
    while ((list = rsinst_next_event(list, word))) {
        bool has_room = settings->count + 1 < MOST_EVENTS;
        const char *fault = has_room ? read_event(word, &settings->events[settings->count]) : "is one too many";
        if (fault)
            WARN("RSINST_EVENTS: ", word, " ", fault, ", and is not sampled");
        else
            settings->count++;
    }
}

void rsinst_read_events(void)
{
    struct settings *settings = &rsinst_sampling;
    const char *list = rsinst_setting(SETTING_EVENTS);
    add_events(list ? list : "CPUTIME");
    bool has_time = false;
    for (struct event *event = settings->events; event < settings->events + settings->count; event++) {
        define_metrics(event, event->is_time && !has_time, true);
        has_time |= event->is_time;
    }
    /* Every report has times. */
    if (!has_time) {
        struct event *added = &settings->events[settings->count];
        read_event("CPUTIME", added);
        define_metrics(added, true, settings->count++ == 0);
    }
    settings->is_delayed = rsinst_is_on(SETTING_DELAY_SAMPLING, false);
    settings->is_serial_only = rsinst_is_on(SETTING_SERIAL_ONLY, false);
}
