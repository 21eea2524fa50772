/* The values that one card's sensors gave. What is not among them is unknown. */
#pragma once

#include "base/json.h"
#include "model/metric.h"

enum {
    LABEL_SIZE = 20,
    MAX_READING_VALUES = 512,
};

struct value {
    enum metric metric;
    char label[LABEL_SIZE]; /* "" if the metric has none */
    double number;
};

/* In the order of the metrics. A zeroed struct is empty. */
struct reading {
    struct value *values;
    size_t count;
    size_t capacity;
};

#define READING_EACH(name, reading)                                                                \
    for (const struct value *(name) = (reading)->values;                                           \
         (name) && (name) < (reading)->values + (reading)->count; (name)++)

/* Adds or replaces a value, unless it is not finite, or is negative and no temperature. NULL is the
 * same as "" for a label. */
void reading_set(struct reading *reading, enum metric metric, const char *label, double number);

/* The same, but a higher value stays. */
void reading_raise(struct reading *reading, enum metric metric, const char *label, double number);

/* Makes all of a metric's values unknown. */
void reading_drop(struct reading *reading, enum metric metric);

void reading_merge(struct reading *reading, const struct reading *from);

/* NaN if it is unknown. */
double reading_get(const struct reading *reading, enum metric metric, const char *label);

/* A metric's values are at the positions from reading_start(metric) to reading_start(metric + 1).
 */
size_t reading_start(const struct reading *reading, enum metric metric);

void reading_free(struct reading *reading);

/* A member for each metric: a number, or an object by label. `all` adds null for the unknown. */
void reading_to_json(const struct reading *reading, cJSON *object, bool all);

/* Sets what is valid in such an object. */
void reading_from_json(struct reading *reading, const cJSON *object);
