/* Past readings. They are kept at several steps, each summed up from the one before, so that no
 * stretch of time needs many rows. For src/store alone. */
#pragma once

#include "store/database.h"
#include "store/store.h"

enum {
    LEVEL_COUNT = 5,
    FAULT_MARGIN_S = 300, /* this much before and after a fault is kept with its event */
};

/* Finest first. Each step is a multiple of the one before. */
extern const struct reading_level {
    int64_t step_s;
    int64_t longest_age_s;
} reading_levels[LEVEL_COUNT];

/* The sensors' columns, in the order of a point's values, each after a comma. */
// clang-format off
#define EACH_SENSOR(column_of) \
    column_of("utilization") column_of("memory_used") column_of("temperature") column_of("power") \
    column_of("clock") column_of("memory_clock") column_of("memory_temperature")
#define SENSOR_VALUE(name) ", " name
#define SENSOR_MEAN(name) ", sum(" name " * samples) / sum(samples * (" name " NOT NULL))"
#define SENSOR_EXTREMES(name) \
    ", min(coalesce(" name "_least, " name ")), max(coalesce(" name "_greatest, " name "))"

/* After SELECT: sums up each card's rows of step ?1, from time ?2 and for ?3 seconds. The columns
 * are those of the table, from `holder` on. It lacks its GROUP BY. */
#define SUMMARY_OF_STEP \
    "holder, sum(samples)" EACH_SENSOR(SENSOR_MEAN) EACH_SENSOR(SENSOR_EXTREMES) \
    "  FROM readings WHERE step_s = ?1 AND time_s >= ?2 AND time_s < ?2 + ?3"
// clang-format on

/* readings.c: stores the batch's samples, keeps those around its faults, and drops old ones. */
void readings_write(struct database *database, const struct batch *batch, int64_t age_s);

/* readings_query.c */
void readings_answer(struct database *database, struct query *query, int64_t age_s);
