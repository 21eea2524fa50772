/* The readings around a fault: charts where the format has them, and a table. */
#include "report/report.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The table has every reading close to the fault, and thins out the rest. */
static const double close_s = 10;
enum {
    FAR_ROWS = 20
};

static const struct quantity {
    const char *name; /* among the readings' columns */
    const char *title;
    double unit;
} quantities[] = {
    {"utilization_ratio", "Busy, %", 0.01},
    {"memory_used_bytes", "Used, MiB", 0x1p20},
    {"temperature_celsius", "GPU, C", 1},
    {"memory_temperature_celsius", "Memory, C", 1},
    {"power_watts", "Power, W", 1},
    {"clock_hertz", "Clock, MHz", 1e6},
    {"memory_clock_hertz", "Memory, MHz", 1e6},
};

/* One value for each row, which the caller frees. */
static double *read_column(const cJSON *readings, const char *name, double unit)
{
    int position = 0;
    const cJSON *column = json_member(readings, "columns")->child;
    for (; column && strcmp(column->valuestring, name) != 0; column = column->next)
        position++;
    const cJSON *rows = json_member(readings, "rows");
    double *values = mem_alloc((size_t)cJSON_GetArraySize(rows) * sizeof *values);
    size_t count = 0;
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, rows)
        values[count++] = cJSON_GetNumberValue(cJSON_GetArrayItem(row, position)) / unit;
    return values;
}

static void write_table(struct document *document, const struct chart *charts)
{
    struct column columns[COUNT_OF(quantities) + 2] = {{"Time"}};
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        columns[i + 1] = (struct column){.title = quantities[i].title, .is_number = true};
    struct table table = {.columns = columns};
    size_t stride = charts->count / FAR_ROWS + 1;
    for (size_t row = 0; row < charts->count; row++) {
        bool is_close = fabs(charts->times_s[row] - charts->mark_s) <= close_s;
        if (!is_close && row % stride && row + 1 < charts->count)
            continue;
        char time[RFC3339_SIZE];
        clock_format((int64_t)charts->times_s[row] * 1000, time);
        table_add(&table, "%.8s", strchr(time, 'T') + 1);
        for (size_t i = 0; i < COUNT_OF(quantities); i++) {
            double value = round(charts[i].values[row]);
            table_add(&table, "%s", isnan(value) ? "" : show_number(value, "").text);
        }
    }
    document_table(document, &table);
}

void report_write_readings(struct document *document, const cJSON *readings)
{
    size_t count = (size_t)cJSON_GetArraySize(json_member(readings, "rows"));
    const char *around = json_text(readings, "around");
    int64_t around_ms = 0;
    bool has_fault = clock_parse(around, 0, &around_ms);
    if (has_fault)
        document_heading(document, 2, "Readings around %s (%s)", around,
                         json_text(readings, "code"));
    else
        document_heading(document, 2, "Readings of the last hour");
    if (!count) {
        document_paragraph(document, "None are stored.");
        return;
    }
    double *times_s = read_column(readings, "time_seconds", 1);
    char first[RFC3339_SIZE];
    char last[RFC3339_SIZE];
    clock_format((int64_t)times_s[0] * 1000, first);
    clock_format((int64_t)times_s[count - 1] * 1000, last);
    document_paragraph(document, "They run from %s to %s, in steps of %.0f s.", first, last,
                       json_number(readings, "step_seconds"));
    double *values[COUNT_OF(quantities)];
    struct chart charts[COUNT_OF(quantities)];
    for (size_t i = 0; i < COUNT_OF(quantities); i++) {
        values[i] = read_column(readings, quantities[i].name, quantities[i].unit);
        charts[i] = (struct chart){.title = quantities[i].title,
                                   .times_s = times_s,
                                   .values = values[i],
                                   .count = count,
                                   .mark_s = has_fault ? (double)around_ms / 1000 : NAN};
        document_chart(document, &charts[i]);
    }
    write_table(document, charts);
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        free(values[i]);
    free(times_s);
}
