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

/* A comma, and the value to four digits. With printf, this would be most of a query's time. */
static void add_value(struct buffer *rows, double value)
{
    double size = fabs(value);
    if (value == 0 || !isfinite(value)) {
        buffer_add(rows, value == 0 ? ",0" : ",null");
        return;
    }
    if (size < 1e-4 || size > 1e15) {
        buffer_printf(rows, ",%.4g", value);
        return;
    }
    int decimals = 3 - (int)floor(log10(size));
    long digits = lround(size * pow(10, decimals));
    char text[32];
    char *start = text + sizeof text; /* it is written backwards */
    for (; decimals < 0; decimals++)
        *--start = '0';
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    for (; digits || decimals >= 0; digits /= 10, decimals--) {
        *--start = (char)('0' + digits % 10);
        if (decimals == 1)
            *--start = '.';
    }
    if (value < 0)
        *--start = '-';
    *--start = ',';
    buffer_append(rows, start, (size_t)(text + sizeof text - start));
}

void reading_rows_add(struct buffer *rows, int64_t time_s, const double values[RECENT_COLUMNS])
{
    buffer_printf(rows, "%s[%" PRId64, rows->length ? "," : "[", time_s);
    for (size_t i = 0; i < RECENT_COLUMNS; i++)
        add_value(rows, values[i]);
    buffer_add(rows, "]");
}

cJSON *reading_rows_take(struct buffer *rows)
{
    buffer_add(rows, rows->length ? "]" : "[]");
    cJSON *array = cJSON_CreateRaw(rows->data);
    buffer_free(rows);
    return array;
}
