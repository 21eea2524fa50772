/* What the owner and an engine (engine/engine.h) say to each other. */
#pragma once

#include "base/message.h"
#include "model/device.h"
#include "model/params.h"
#include "model/result.h"

enum engine_order {
    ENGINE_RUN,
    ENGINE_CANCEL,
};
extern const char *const engine_order_names[];

enum engine_report {
    ENGINE_PROGRESS, /* also shows that it is alive */
    ENGINE_RESULT,   /* one for each run */
};
extern const char *const engine_report_names[];

struct engine_run {
    struct params params;
    uint64_t free_bytes; /* on the device, or 0 if nobody knows */
    bool on_cpu;
    bool in_background; /* at a lower priority */
};

struct engine_progress {
    double fraction;
    bool loaded; /* the device is under the measured load */
    struct interim_figure figure;
};

cJSON *engine_run_encode(const struct engine_run *run, const struct device *device);
/* Returns where the device is, for compute_open(). That is a part of the message. */
const cJSON *engine_run_decode(const cJSON *message, catalogue_entry *catalogue,
                               struct engine_run *run);

cJSON *engine_progress_encode(struct engine_progress progress);
struct engine_progress engine_progress_decode(const cJSON *message);

cJSON *engine_result_encode(const struct result *result);
/* The caller frees the result. */
struct result engine_result_decode(const cJSON *message);
