/* Choosing and calibrating the clock. */
#include "core/clock.h"

#include <time.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "core/process.h"
#include "rsinst_text.h"

enum { NANOSECONDS_PER_SECOND = 1000000000 };

bool rsinst_clock_is_counter;

static uint64_t skewed(const struct clock *clock, int64_t nanosecond)
{
    return (uint64_t)(nanosecond + clock->offset + (nanosecond - clock->first_nanosecond) / 1000 * clock->drift / 1000);
}

uint64_t rsinst_monotonic_ticks(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t nanosecond = now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
    return rsinst_process ? skewed(&rsinst_process->clock, nanosecond) : (uint64_t)nanosecond;
}

int64_t rsinst_nanoseconds(int clock_id)
{
    struct timespec now = {0};
    SYSTEM(clock_gettime, clock_id, &now);
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

static bool counter_is_invariant(void)
{
#if defined(__x86_64__)
    /* The kernel has checked more than CPUID tells, and CPUID is slow in a virtual machine. */
    char source[32];
    rsinst_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
    if (rsinst_equal(source, "tsc\n"))
        return true;
    /* These are what the kernel falls back to when it finds the counter unstable. */
    if (rsinst_equal(source, "hpet\n") || rsinst_equal(source, "acpi_pm\n"))
        return false;
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && edx & 1U << 8;
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

/* Of a few tries, the one that was interrupted least. */
static uint64_t read_both(int64_t *nanosecond)
{
    uint64_t tick = 0, narrowest = UINT64_MAX;
    for (int try = 0; try < 3; try++) {
        uint64_t before = rsinst_cycle_counter();
        int64_t reading = rsinst_nanoseconds(CLOCK_MONOTONIC);
        uint64_t width = rsinst_cycle_counter() - before;
        if (width <= narrowest) {
            narrowest = width;
            tick = before + width / 2;
            *nanosecond = reading;
        }
    }
    return tick;
}

/* "MILLISECONDS,PPM" makes the process behave as if on a host whose clock is that far ahead, and that much fast. */
static struct clock skewed_clock(const char *skew)
{
    enum { MOST_MILLISECONDS = 1000000000, MOST_DRIFT = 100000 };
    struct clock clock = {.first_nanosecond = rsinst_nanoseconds(CLOCK_MONOTONIC), .origin = rsinst_clock_origin()};
    clock.offset = (int64_t)(rsinst_parse_number(&skew, 10) % MOST_MILLISECONDS) * 1000000;
    skew += *skew == ',';
    clock.drift = (int64_t)(rsinst_parse_number(&skew, 10) % MOST_DRIFT);
    return clock;
}

int64_t rsinst_clock_origin(void)
{
    return rsinst_nanoseconds(CLOCK_REALTIME) - rsinst_nanoseconds(CLOCK_MONOTONIC);
}

struct clock rsinst_clock_choose(void)
{
    if (rsinst_setting(SETTING_CLOCK_SKEW))
        return skewed_clock(rsinst_setting(SETTING_CLOCK_SKEW));
    struct clock clock = {.is_counter = rsinst_choice(SETTING_CLOCK) == CLOCK_AUTO && counter_is_invariant()};
    clock.origin = rsinst_clock_origin();
    if (clock.is_counter)
        clock.first_tick = read_both(&clock.first_nanosecond);
    return clock;
}

uint64_t rsinst_clock_read(const struct clock *clock, double *ticks_per_second)
{
    if (!clock->is_counter) {
        *ticks_per_second = NANOSECONDS_PER_SECOND;
        return skewed(clock, rsinst_nanoseconds(CLOCK_MONOTONIC));
    }
    int64_t nanosecond = 0;
    uint64_t tick = read_both(&nanosecond);
    if (nanosecond > clock->first_nanosecond)
        *ticks_per_second = (double)(tick - clock->first_tick) * NANOSECONDS_PER_SECOND /
                            (double)(nanosecond - clock->first_nanosecond);
    return tick;
}
