#include "model/guard.h"

#include <math.h>

static const double mib = 0x1p20;
static const double busy_utilization = 0.25;

struct use_signs use_signs_read(const struct reading *reading, const cJSON *report, bool asleep)
{
    double used_bytes = reading_get(reading, METRIC_MEMORY_USED, NULL);
    return (struct use_signs){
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
static bool hides_memory(const struct use_signs *signs)
{
    return signs->unlisted_bytes >
           (signs->maybe_desktop ? fmax(2048 * mib, signs->total_bytes / 4) : 128 * mib);
}

enum card_use guard_judge(const struct use_signs *signs, struct error *why)
{
    if (signs->computing > 0) {
        error_set(why, "busy", "%.0f other process%s computing on it", signs->computing,
                  signs->computing > 1 ? "es are" : " is");
        return CARD_USE_BUSY;
    }
    if (hides_memory(signs)) {
        error_set(why, "busy", "%.0f MiB of its memory are in use by processes that are not listed",
                  signs->unlisted_bytes / mib);
        return CARD_USE_BUSY;
    }
    /* With no process and too little memory for a context, utilisation is only an echo. */
    bool empty = signs->computing == 0 && signs->used_bytes < 32 * mib;
    if (!empty && signs->utilization >= busy_utilization) {
        error_set(why, "busy", "it is %.0f%% utilised", signs->utilization * 100);
        return CARD_USE_BUSY;
    }
    if (signs->asleep || !isnan(signs->computing) || !isnan(signs->utilization))
        return CARD_USE_IDLE;
    error_set(why, "unknown", "no sensor shows whether others are using it");
    return CARD_USE_UNKNOWN;
}

bool guard_sees_only_engine(const struct use_signs *signs)
{
    return signs->computing == 1 && !hides_memory(signs);
}
