#include "model/conditions.h"

#include <math.h>

/* The counter's first steps still cover the time before the load, so they are passed over. */
enum {
    SETTLING_STEPS = 2
};
static const double least_span_s = 0.15;

static void track_energy(struct conditions *conditions, double energy_j, double time_s)
{
    if (isnan(energy_j) || energy_j == conditions->energy_j)
        return;
    conditions->energy_j = energy_j;
    conditions->last_step_s = time_s;
    if (++conditions->steps <= SETTLING_STEPS) {
        conditions->first_step_j = energy_j;
        conditions->first_step_s = time_s;
    }
}

void conditions_record(struct conditions *conditions, bool on)
{
    if (on)
        *conditions = (struct conditions){
            .count = conditions->count, .lows = conditions->lows, .highs = conditions->highs};
    conditions->recording = on;
}

void conditions_add(struct conditions *conditions, const struct reading *reading, double time_s)
{
    if (!conditions->recording || !reading->count)
        return;
    conditions->count++;
    READING_EACH (value, reading) {
        double low = reading_get(&conditions->lows, value->metric, value->label);
        reading_set(&conditions->lows, value->metric, value->label, fmin(low, value->number));
        reading_raise(&conditions->highs, value->metric, value->label, value->number);
    }
    track_energy(conditions, reading_get(reading, METRIC_ENERGY, NULL), time_s);
}

void conditions_clear(struct conditions *conditions)
{
    reading_free(&conditions->lows);
    reading_free(&conditions->highs);
    *conditions = (struct conditions){0};
}

static void add_range(cJSON *object, const char *key, const struct conditions *conditions,
                      enum metric metric, const char *label)
{
    double low = reading_get(&conditions->lows, metric, label);
    if (isnan(low)) {
        cJSON_AddNullToObject(object, key);
        return;
    }
    cJSON *range = cJSON_AddObjectToObject(object, key);
    json_add_measure(range, "min", low);
    json_add_measure(range, "max", reading_get(&conditions->highs, metric, label));
}

cJSON *conditions_to_json(const struct conditions *conditions, double rate)
{
    if (!conditions->count)
        return NULL;
    const struct reading *highs = &conditions->highs;
    cJSON *object = cJSON_CreateObject();
    json_add_number(object, "readings", conditions->count);
    add_range(object, "clock_hertz", conditions, METRIC_CLOCK, "graphics");
    add_range(object, "memory_clock_hertz", conditions, METRIC_CLOCK, "memory");
    add_range(object, "temperature_celsius", conditions, METRIC_TEMPERATURE, "gpu");
    bool instant = !isnan(reading_get(highs, METRIC_POWER_INSTANT, NULL));
    add_range(object, "power_watts", conditions, instant ? METRIC_POWER_INSTANT : METRIC_POWER,
              NULL);

    size_t at = reading_start(highs, METRIC_THROTTLED);
    size_t end = reading_start(highs, METRIC_THROTTLED + 1);
    cJSON *reasons = at < end ? cJSON_CreateArray() : cJSON_CreateNull();
    cJSON_AddItemToObject(object, "throttle_reasons", reasons);
    for (; at < end; at++)
        if (highs->values[at].number > 0)
            cJSON_AddItemToArray(reasons, cJSON_CreateString(highs->values[at].label));

    double span_s = conditions->last_step_s - conditions->first_step_s;
    double energy_j = conditions->energy_j - conditions->first_step_j;
    double watts = span_s >= least_span_s && energy_j > 0 ? energy_j / span_s : NAN;
    json_add_measure(object, "mean_power_watts", watts);
    json_add_measure(object, "work_per_joule", rate / watts);
    return object;
}

void conditions_add_reached(const struct conditions *conditions, double limit_w, bool is_steady,
                            cJSON *details)
{
    static const double least_share = 0.9;
    /* Not the instant power, in which one spike would pass for a sustained load. */
    double reached_w = reading_get(&conditions->highs, METRIC_POWER, NULL);
    json_add_measure(details, "power_reached_watts", reached_w);
    json_add_measure(details, "power_limit_watts", limit_w);
    json_add_measure(details, "temperature_reached_celsius",
                     reading_get(&conditions->highs, METRIC_TEMPERATURE, "gpu"));
    bool can_tell = is_steady && reached_w >= 0 && limit_w > 0;
    cJSON_AddItemToObject(details, "fell_short",
                          can_tell ? cJSON_CreateBool(reached_w < least_share * limit_w)
                                   : cJSON_CreateNull());
}
