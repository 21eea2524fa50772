#include "model/guard.h"

#include <math.h>

static const double mib = 0x1p20;
static const double busy_utilization = 0.25;
static const double most_desktop_shared_mib = 4096;

static size_t count_values(const struct reading *reading, enum metric metric)
{
    return reading_start(reading, metric + 1) - reading_start(reading, metric);
}

/* In MIG mode, the whole card's figure needs privilege, and those of its parts do not. */
static double read_used_bytes(const struct reading *reading)
{
    double used_bytes = reading_get(reading, METRIC_MEMORY_USED, NULL);
    if (!isnan(used_bytes) || !count_values(reading, METRIC_MIG_MEMORY_USED))
        return used_bytes;
    used_bytes = 0;
    READING_EACH (value, reading)
        if (value->metric == METRIC_MIG_MEMORY_USED)
            used_bytes += value->number;
    return used_bytes;
}

struct use_signs use_signs_read(const struct reading *reading, const struct card_users *users,
                                bool asleep)
{
    const struct card_users unknown = {.computing = NAN, .drawing = NAN};
    if (!users)
        users = &unknown;
    double used_bytes = users->system_owns_memory ? NAN : read_used_bytes(reading);
    return (struct use_signs){
        .asleep = asleep,
        .computing = users->computing,
        .allotted = users->allotted,
        .unlisted_bytes = used_bytes - users->listed_bytes,
        .used_bytes = used_bytes,
        .shared_bytes = reading_get(reading, METRIC_MAPPED_USED, "gtt"),
        .total_bytes = reading_get(reading, METRIC_MEMORY_TOTAL, NULL),
        .free_bytes = reading_get(reading, METRIC_MEMORY_FREE, NULL),
        .utilization = reading_get(reading, METRIC_UTILIZATION, NULL),
        .maybe_desktop =
            users->drawing != 0 || reading_get(reading, METRIC_DISPLAY_ACTIVE, NULL) == 1,
        .in_mig_mode = reading_get(reading, METRIC_MIG_ENABLED, NULL) == 1,
        .mig_count = count_values(reading, METRIC_MIG_MEMORY_USED),
    };
}

/* A container's list leaves out the processes of other containers, but not their memory. */
static bool hides_memory(const struct use_signs *signs)
{
    if (signs->maybe_desktop && !signs->in_mig_mode)
        return signs->unlisted_bytes > fmax(2048 * mib, signs->total_bytes / 4);
    /* Even an idle MIG device has a little in use. */
    return signs->unlisted_bytes > (128 + 32 * (double)signs->mig_count) * mib;
}

enum card_use guard_judge(const struct use_signs *signs, struct error *why)
{
    if (signs->computing > 0) {
        error_set(why, "busy", "%.0f other process%s computing on it", signs->computing,
                  signs->computing > 1 ? "es are" : " is");
        return CARD_USE_BUSY;
    }
    /* Its pod may start to use it at any moment, and counts on all of its memory. */
    if (signs->allotted > 0) {
        error_set(why, "busy", "it is allotted to a pod");
        return CARD_USE_BUSY;
    }
    if (hides_memory(signs)) {
        error_set(why, "busy", "%.0f MiB of its memory are in use by processes that are not listed",
                  signs->unlisted_bytes / mib);
        return CARD_USE_BUSY;
    }
    /* A GPU that is part of the processor keeps a model in the host's memory. */
    if (signs->shared_bytes > most_desktop_shared_mib * mib) {
        error_set(why, "busy", "%.0f MiB of the host's memory are in use through it",
                  signs->shared_bytes / mib);
        return CARD_USE_BUSY;
    }
    /* A card is split in order to be shared, and then it gives no utilisation. */
    if (signs->in_mig_mode && isnan(signs->computing)) {
        error_set(why, "busy", "it is in MIG mode, and we may not list who uses it");
        return CARD_USE_BUSY;
    }
    /* With no process and too little memory for a context, utilisation is only an echo. */
    bool empty = signs->computing == 0 && signs->used_bytes < 32 * mib;
    if (!empty && signs->utilization >= busy_utilization) {
        error_set(why, "busy", "it is %.0f%% utilised", signs->utilization * 100);
        return CARD_USE_BUSY;
    }
    if (isnan(signs->allotted)) {
        error_set(why, "unknown",
                  "it may be allotted to a pod, since the kubelet's checkpoint cannot be read");
        return CARD_USE_UNKNOWN;
    }
    if (signs->asleep || !isnan(signs->computing) || !isnan(signs->utilization))
        return CARD_USE_IDLE;
    error_set(why, "unknown", "no sensor shows whether others are using it");
    return CARD_USE_UNKNOWN;
}

bool guard_sees_only_engine(const struct use_signs *signs)
{
    return signs->computing == 1 && signs->allotted == 0 && !hides_memory(signs);
}
