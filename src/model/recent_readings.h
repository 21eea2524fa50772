/* A card's main readings over the last five minutes, for charts. */
#pragma once

#include "model/reading.h"

enum {
    RECENT_POINTS = 150,
    RECENT_COLUMNS = 6,
};

/* A ring. A zeroed struct is empty. */
struct recent_readings {
    struct recent_readings_point {
        int64_t wall_ms;
        double values[RECENT_COLUMNS];
    } points[RECENT_POINTS];
    size_t added;
};

/* Keeps at most one point for each two seconds. An empty reading makes a gap. */
void recent_readings_add(struct recent_readings *recent, const struct reading *reading,
                         int64_t wall_ms);

/* The names of a row's values. */
cJSON *recent_readings_columns_to_json(void);

/* The rows after a time, oldest first. */
cJSON *recent_readings_to_json(const struct recent_readings *recent, int64_t since_ms);
