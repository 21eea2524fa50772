#include "model/recent_readings.h"

#include "base/mem.h"

#include <inttypes.h>
#include <math.h>

/* The history stores them in this order. */
static const struct {
    const char *name;
    enum metric metric;
    const char *label;
} columns[RECENT_COLUMNS] = {
    {"utilization_ratio", METRIC_UTILIZATION},
    {"memory_used_bytes", METRIC_MEMORY_USED},
    {"temperature_celsius", METRIC_TEMPERATURE, "gpu"},
    {"power_watts", METRIC_POWER},
    {"clock_hertz", METRIC_CLOCK, "graphics"},
    {"memory_clock_hertz", METRIC_CLOCK, "memory"},
    {"memory_temperature_celsius", METRIC_TEMPERATURE, "memory"},
};

void recent_readings_add(struct recent_readings *recent, const struct reading *reading,
                         int64_t wall_ms)
{
    int64_t time_s = wall_ms / 1000;
    if (recent->added && recent->points[(recent->added - 1) % RECENT_SECONDS].time_s == time_s)
        return;
    struct recent_point *point = &recent->points[recent->added++ % RECENT_SECONDS];
    *point = (struct recent_point){.time_s = time_s};
    for (size_t i = 0; i < RECENT_COLUMNS; i++) {
        point->values[i] = reading_get(reading, columns[i].metric, columns[i].label);
        point->is_unstored |= !isnan(point->values[i]);
    }
}

cJSON *recent_readings_columns_to_json(void)
{
    cJSON *names = cJSON_CreateArray();
    cJSON_AddItemToArray(names, cJSON_CreateString("time_seconds"));
    for (size_t i = 0; i < RECENT_COLUMNS; i++)
        cJSON_AddItemToArray(names, cJSON_CreateString(columns[i].name));
    return names;
}

cJSON *recent_readings_to_json(const struct recent_readings *recent, int64_t since_ms)
{
    struct buffer rows = {0};
    int64_t last_stretch = -1;
    for (size_t at = recent->added - MIN(recent->added, RECENT_SECONDS); at < recent->added; at++) {
        const struct recent_point *point = &recent->points[at % RECENT_SECONDS];
        int64_t stretch = point->time_s / RECENT_ROW_SECONDS;
        if (stretch != last_stretch && point->time_s > since_ms / 1000)
            reading_rows_add(&rows, point->time_s, point->values);
        last_stretch = stretch;
    }
    return reading_rows_take(&rows);
}

void reading_rows_add(struct buffer *rows, int64_t time_s, const double values[RECENT_COLUMNS])
{
    buffer_printf(rows, "%s[%" PRId64, rows->length ? "," : "[", time_s);
    for (size_t i = 0; i < RECENT_COLUMNS; i++)
        buffer_printf(rows, isnan(values[i]) ? ",null" : ",%.4g", values[i]);
    buffer_add(rows, "]");
}

cJSON *reading_rows_take(struct buffer *rows)
{
    buffer_add(rows, rows->length ? "]" : "[]");
    cJSON *array = cJSON_CreateRaw(rows->data);
    buffer_free(rows);
    return array;
}
