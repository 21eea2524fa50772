/* A card's main readings over the last five minutes. They also wait here to be stored. */
#pragma once

#include "base/buffer.h"
#include "model/reading.h"

enum {
    RECENT_SECONDS = 300,
    RECENT_ROW_SECONDS = 2, /* the API shows one point for each stretch of this length */
    RECENT_COLUMNS = 7,
};

struct recent_point {
    int64_t time_s;
    double values[RECENT_COLUMNS]; /* NaN for unknown */
    bool is_unstored;
};

/* A ring. A zeroed struct is empty. */
struct recent_readings {
    struct recent_point points[RECENT_SECONDS];
    size_t added;
};

/* Keeps at most one point for each second. An empty reading makes a gap. */
void recent_readings_add(struct recent_readings *recent, const struct reading *reading,
                         int64_t wall_ms);

/* The names of a row's values. */
cJSON *recent_readings_columns_to_json(void);

/* The rows after a time, oldest first. */
cJSON *recent_readings_to_json(const struct recent_readings *recent, int64_t since_ms);

/* Rows are written as text, since a tree of 80 cards' numbers would take too long. The first adds
 * one to a buffer, and the second empties that into an array. */
void reading_rows_add(struct buffer *rows, int64_t time_s, const double values[RECENT_COLUMNS]);
cJSON *reading_rows_take(struct buffer *rows);
