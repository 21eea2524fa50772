#include "model/reading.h"

#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t reading_start(const struct reading *reading, enum metric metric)
{
    size_t low = 0;
    for (size_t high = reading->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (reading->values[middle].metric < metric)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Whether the value is there. If not, *at is where it belongs. */
static bool locate(const struct reading *reading, enum metric metric, const char *label, size_t *at)
{
    for (*at = reading_start(reading, metric);
         *at < reading->count && reading->values[*at].metric == metric; ++*at)
        if (strcmp(reading->values[*at].label, label ? label : "") == 0)
            return true;
    return false;
}

void reading_set(struct reading *reading, enum metric metric, const char *label, double number)
{
    struct value value = {metric, "", number};
    if (label && label[0])
        text_copy(value.label, sizeof value.label, label);
    bool has_sign = metric >= METRIC_TEMPERATURE && metric <= METRIC_TEMPERATURE_MARGIN;
    if (!isfinite(number) || (number < 0 && !has_sign) ||
        !metric_table[metric].label != !value.label[0])
        return;
    size_t at = 0;
    if (!locate(reading, metric, value.label, &at)) {
        if (reading->count == MAX_READING_VALUES)
            return;
        if (reading->count == reading->capacity) {
            reading->capacity = reading->capacity * 2 + 2;
            reading->values = mem_resize(reading->values, reading->capacity, sizeof value);
        }
        memmove(reading->values + at + 1, reading->values + at,
                (reading->count++ - at) * sizeof value);
    }
    reading->values[at] = value;
}

void reading_raise(struct reading *reading, enum metric metric, const char *label, double number)
{
    reading_set(reading, metric, label, fmax(number, reading_get(reading, metric, label)));
}

void reading_drop(struct reading *reading, enum metric metric)
{
    size_t start = reading_start(reading, metric);
    size_t end = reading_start(reading, metric + 1);
    if (start == end)
        return;
    memmove(reading->values + start, reading->values + end,
            (reading->count - end) * sizeof *reading->values);
    reading->count -= end - start;
}

void reading_merge(struct reading *reading, const struct reading *from)
{
    for (size_t i = 0; i < from->count; i++)
        reading_set(reading, from->values[i].metric, from->values[i].label, from->values[i].number);
}

double reading_get(const struct reading *reading, enum metric metric, const char *label)
{
    size_t at = 0;
    return locate(reading, metric, label, &at) ? reading->values[at].number : NAN;
}

void reading_free(struct reading *reading)
{
    free(reading->values);
    *reading = (struct reading){0};
}

/* Rounding hides what scaling leaves behind, as in 7 * 0.01 = 0.07000000000000001. */
static void add_value(cJSON *object, const char *key, double number)
{
    json_add_number(object, key, fabs(number) < 1e9 ? round(number * 1e6) / 1e6 : number);
}

void reading_to_json(const struct reading *reading, cJSON *object, bool all)
{
    size_t at = 0;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct metric_info *info = &metric_table[metric];
        size_t end = reading_start(reading, metric + 1);
        if (at == end && all)
            cJSON_AddNullToObject(object, info->name);
        cJSON *labels =
            at < end && info->label ? cJSON_AddObjectToObject(object, info->name) : NULL;
        for (; at < end; at++)
            add_value(labels ? labels : object, labels ? reading->values[at].label : info->name,
                      reading->values[at].number);
    }
}

void reading_from_json(struct reading *reading, const cJSON *object)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, object) {
        enum metric metric = item->string ? metric_find(item->string) : METRIC_COUNT;
        if (metric == METRIC_COUNT)
            continue;
        reading_set(reading, metric, NULL, cJSON_GetNumberValue(item));
        const cJSON *part = NULL;
        cJSON_ArrayForEach (part, item)
            reading_set(reading, metric, part->string, cJSON_GetNumberValue(part));
    }
}
