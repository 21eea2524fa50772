#include "model/guard.h"

#include <math.h>

static const double mib = 0x1p20;
static const double busy_utilization = 0.25;

struct evidence evidence_read(const struct reading *reading, const cJSON *report, bool asleep)
{
    double used_bytes = reading_get(reading, METRIC_MEMORY_USED, NULL);
    return (struct evidence){
        .asleep = asleep,
        .computing = json_number(report, "computing"),
        .unlisted_bytes = used_bytes - (double)json_count(report, "listed_bytes"),
        .used_bytes = used_bytes,
        .total_bytes = reading_get(reading, METRIC_MEMORY_TOTAL, NULL),
        .free_bytes = reading_get(reading, METRIC_MEMORY_FREE, NULL),
        .utilization = reading_get(reading, METRIC_UTILIZATION, NULL),
        .maybe_desktop = json_number(report, "drawing") != 0 ||
                         reading_get(reading, METRIC_DISPLAY_ACTIVE, NULL) == 1,
    };
}

/* A container's list leaves out the processes of other containers, but not their memory. */
static bool hides_memory(const struct evidence *evidence)
{
    return evidence->unlisted_bytes >
           (evidence->maybe_desktop ? fmax(2048 * mib, evidence->total_bytes / 4) : 128 * mib);
}

enum verdict guard_judge(const struct evidence *evidence, struct error *why)
{
    if (evidence->computing > 0) {
        error_set(why, "busy", "%.0f other process%s computing on it", evidence->computing,
                  evidence->computing > 1 ? "es are" : " is");
        return VERDICT_BUSY;
    }
    if (hides_memory(evidence)) {
        error_set(why, "busy", "%.0f MiB of its memory are in use by processes that are not listed",
                  evidence->unlisted_bytes / mib);
        return VERDICT_BUSY;
    }
    /* With no process and too little memory for a context, utilisation is only an echo. */
    bool empty = evidence->computing == 0 && evidence->used_bytes < 32 * mib;
    if (!empty && evidence->utilization >= busy_utilization) {
        error_set(why, "busy", "it is %.0f%% utilised", evidence->utilization * 100);
        return VERDICT_BUSY;
    }
    if (evidence->asleep || !isnan(evidence->computing) || !isnan(evidence->utilization))
        return VERDICT_IDLE;
    error_set(why, "unknown", "no sensor shows whether others are using it");
    return VERDICT_UNKNOWN;
}

bool guard_sees_only_engine(const struct evidence *evidence)
{
    return evidence->computing == 1 && !hides_memory(evidence);
}
