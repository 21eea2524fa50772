/* The outcome of one workload on one device. */
#pragma once

#include "base/json.h"

enum result_status {
    RESULT_OK,
    RESULT_UNSUPPORTED,
    RESULT_WRONG,
    RESULT_BUILD_FAILED,
    RESULT_OUT_OF_MEMORY,
    RESULT_DEVICE_BUSY,
    RESULT_TIMED_OUT,
    RESULT_CRASHED,
    RESULT_DRIVER_ERROR,
    RESULT_INTERRUPTED,
    RESULT_INCOMPLETE, /* nothing was wrong, but a part of the device was not reached */
    RESULT_STATUS_COUNT,
};
extern const char *const result_status_names[];

/* Whose failure a failed run was. */
enum blame {
    BLAME_NOBODY,
    BLAME_HOST,
    BLAME_DRIVER,
    BLAME_DEVICE,
};
extern const char *const blame_names[];

/* What the health rules made of a figure. */
enum speed {
    SPEED_NOT_JUDGED,
    SPEED_NORMAL,
    SPEED_SLOW,
};
extern const char *const speed_names[];

/* An unknown number is NaN. The result owns its trees and its message. */
struct result {
    enum result_status status;
    enum blame blame;
    double value;
    double median_s; /* these three are of one pass over the work */
    double min_s;
    double max_s;
    double samples;
    bool host_timer;
    bool starved; /* a CPU device's threads spent much of the run waiting for a core */
    double build_s;
    double max_error;
    double tolerance;
    double baseline; /* what it was held against */
    double ceiling;
    enum speed speed;
    cJSON *params; /* as used */
    cJSON *details;
    cJSON *conditions; /* what the sensors showed; or NULL */
    char *message;
};

/* A result with no figures. The message may be NULL. */
void result_init(struct result *result, enum result_status status, const char *message);
struct result result_copy(const struct result *result);
void result_free(struct result *result);

/* Who is to blame for a status, unless more is known. */
enum blame result_usual_blame(enum result_status status);

/* Its message, or else the name of its status. */
const char *result_explain(const struct result *result);

/* Adds the result's members to an object. Only an ok result shows a value and times. */
void result_to_json(const struct result *result, const char *unit, cJSON *object);

/* Reads back what an engine can know, trusting nothing: an ok result with no sane figures becomes a
 * driver error. */
void result_from_json(struct result *result, const cJSON *object);

/* The latest verified figure of a run that goes on. Zeroed is none yet. */
struct interim_figure {
    char stage[16]; /* a burn's, or "" */
    double value;
    char unit[16];
};

struct interim_figure interim_figure_make(const char *stage, double value, const char *unit);
/* As the members "stage", "value" and "unit". */
void interim_figure_to_json(const struct interim_figure *figure, cJSON *object);
