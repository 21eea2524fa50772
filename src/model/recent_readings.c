#include "model/recent_readings.h"

#include "base/buffer.h"
#include "base/mem.h"

#include <inttypes.h>
#include <math.h>

enum {
    STEP_MS = 2000
};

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
};

void recent_readings_add(struct recent_readings *recent, const struct reading *reading,
                         int64_t wall_ms)
{
    if (recent->added &&
        recent->points[(recent->added - 1) % RECENT_POINTS].wall_ms / STEP_MS == wall_ms / STEP_MS)
        return;
    struct recent_readings_point *point = &recent->points[recent->added++ % RECENT_POINTS];
    point->wall_ms = wall_ms;
    for (size_t i = 0; i < RECENT_COLUMNS; i++)
        point->values[i] = reading_get(reading, columns[i].metric, columns[i].label);
}

cJSON *recent_readings_columns_to_json(void)
{
    cJSON *names = cJSON_CreateArray();
    cJSON_AddItemToArray(names, cJSON_CreateString("time_seconds"));
    for (size_t i = 0; i < RECENT_COLUMNS; i++)
        cJSON_AddItemToArray(names, cJSON_CreateString(columns[i].name));
    return names;
}

/* Written as text, since a tree of 80 cards' numbers would hold up the loop. */
cJSON *recent_readings_to_json(const struct recent_readings *recent, int64_t since_ms)
{
    struct buffer text = {0};
    buffer_add(&text, "[");
    for (size_t at = recent->added - MIN(recent->added, RECENT_POINTS); at < recent->added; at++) {
        const struct recent_readings_point *point = &recent->points[at % RECENT_POINTS];
        if (point->wall_ms / 1000 <= since_ms / 1000)
            continue;
        buffer_printf(&text, "%s[%" PRId64, text.length > 1 ? "," : "", point->wall_ms / 1000);
        for (size_t i = 0; i < RECENT_COLUMNS; i++)
            buffer_printf(&text, isnan(point->values[i]) ? ",null" : ",%.4g", point->values[i]);
        buffer_add(&text, "]");
    }
    buffer_add(&text, "]");
    cJSON *rows = cJSON_CreateRaw(text.data);
    buffer_free(&text);
    return rows;
}
