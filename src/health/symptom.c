#include "health/symptom.h"

#include <math.h>

static const double low_clock_ratio = 0.9;

static bool is_held_by(const struct reading *highs, const char *label)
{
    return reading_get(highs, METRIC_THROTTLED, label) > 0;
}

/* How far the hottest sensor is past its limit, or NaN. AMD's driver has no throttle flags. */
static double degrees_over(const struct reading *highs)
{
    double over = NAN;
    size_t end = reading_start(highs, METRIC_TEMPERATURE_LIMIT + 1);
    for (size_t at = reading_start(highs, METRIC_TEMPERATURE_LIMIT); at < end; at++) {
        const struct value *limit = &highs->values[at];
        if (limit->number > 0)
            over = fmax(over, reading_get(highs, METRIC_TEMPERATURE, limit->label) - limit->number);
    }
    return over;
}

bool symptom_shows_throttling(const struct reading *highs)
{
    return reading_start(highs, METRIC_THROTTLED) < reading_start(highs, METRIC_THROTTLED + 1) ||
           !isnan(degrees_over(highs));
}

enum cause_kind symptom_throttling(const struct reading *highs)
{
    if (is_held_by(highs, "hw_thermal") || is_held_by(highs, "thermal"))
        return CAUSE_THERMAL;
    if (is_held_by(highs, "hw_power_brake"))
        return CAUSE_POWER_BRAKE;
    if (degrees_over(highs) >= 0)
        return CAUSE_THERMAL;
    /* NVML also raises this flag for a moment when the clock changes. A true one halves it. */
    bool ran_at_speed = reading_get(highs, METRIC_CLOCK, "graphics") >=
                        low_clock_ratio * reading_get(highs, METRIC_CLOCK_MAX, "graphics");
    return is_held_by(highs, "hw_slowdown") && !ran_at_speed ? CAUSE_HARDWARE_SLOWDOWN : CAUSE_NONE;
}

static struct cause clock_cause(enum cause_kind kind, const struct reading *clocks,
                                const struct reading *highs, const char *domain)
{
    return (struct cause){.kind = kind,
                          .value = reading_get(clocks, METRIC_CLOCK, domain),
                          .most = reading_get(highs, METRIC_CLOCK_MAX, domain)};
}

static bool is_low(const struct cause *clock)
{
    return clock->value < low_clock_ratio * clock->most;
}

struct cause symptom_clocks(const struct reading *lows, const struct reading *highs)
{
    enum cause_kind throttling = symptom_throttling(highs);
    if (throttling != CAUSE_NONE)
        return clock_cause(throttling, lows, highs, "graphics");
    struct cause cause;
    if (is_held_by(highs, "power_cap"))
        cause = clock_cause(CAUSE_POWER_CAP, lows, highs, "graphics");
    else if (is_held_by(highs, "application_clocks"))
        cause = clock_cause(CAUSE_CLOCK_SETTING, lows, highs, "graphics");
    else /* with nothing holding it, a low reading may be from before the clock had risen */
        cause = clock_cause(CAUSE_LOW_CLOCK, highs, highs, "graphics");
    if (!is_low(&cause))
        cause = clock_cause(CAUSE_LOW_MEMORY_CLOCK, highs, highs, "memory");
    return is_low(&cause) ? cause : cause_none();
}

struct cause symptom_link(const struct reading *highs)
{
    struct cause width = {.kind = CAUSE_LINK_WIDTH,
                          .value = reading_get(highs, METRIC_PCIE_WIDTH, NULL),
                          .most = reading_get(highs, METRIC_PCIE_WIDTH_MAX, NULL)};
    struct cause speed = {.kind = CAUSE_LINK_GENERATION,
                          .value = reading_get(highs, METRIC_PCIE_GENERATION, NULL),
                          .most = reading_get(highs, METRIC_PCIE_GENERATION_MAX, NULL)};
    if (width.value > 0 && width.value < width.most)
        return width;
    return speed.value > 0 && speed.value < speed.most ? speed : cause_none();
}
