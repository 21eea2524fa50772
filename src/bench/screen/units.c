#include "bench/screen/units.h"

#include "base/mem.h"
#include "model/stats.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_PEERS = 3,
    LEAST_TIMINGS = 3,
    LEAST_NANOSECONDS = 1000000, /* a shorter time is mostly the clock's steps and cold caches */
    MAX_SLOW_UNITS = 64,
};

/* A unit is slow if it took this much longer than its peers every time, which a pause or a change
 * of the card's clock does not bring about. */
static const double slow_ratio = 1.25;

/* NULL if there is no room for another, which takes a device that makes ids up. */
static struct unit *find_or_add(struct units *units, uint32_t id)
{
    if (id < units->count && units->list[id].id == id) /* as with the numbers of work-groups */
        return &units->list[id];
    for (size_t i = 0; i < units->count; i++)
        if (units->list[i].id == id)
            return &units->list[i];
    if (units->count == units->capacity)
        return NULL;
    units->list[units->count] = (struct unit){.id = id, .least_ratio = INFINITY};
    return &units->list[units->count++];
}

void units_note_reached(struct units *units, unsigned kernel, const struct visit *visits,
                        size_t count)
{
    units->kernels |= 1U << kernel;
    for (size_t i = 0; i < count; i++) {
        struct unit *unit = find_or_add(units, visits[i].unit);
        if (unit)
            unit->kernels |= 1U << kernel;
    }
}

static bool is_alone(const struct visit *visits, size_t count, size_t index)
{
    for (size_t i = 0; i < count; i++)
        if (i != index && visits[i].unit == visits[index].unit)
            return false;
    return true;
}

void units_note_times(struct units *units, const struct visit *visits, size_t count)
{
    struct visit *alone = mem_alloc(count * sizeof *alone);
    double *times = mem_alloc(count * sizeof *times);
    size_t peers = 0;
    for (size_t i = 0; i < count; i++) {
        if (visits[i].nanoseconds && is_alone(visits, count, i)) {
            alone[peers] = visits[i];
            times[peers++] = visits[i].nanoseconds;
        }
    }
    double median = peers >= LEAST_PEERS ? stats_spread(times, peers).median : 0;
    for (size_t i = 0; i < peers && median >= LEAST_NANOSECONDS; i++) {
        struct unit *unit = find_or_add(units, alone[i].unit);
        if (unit) {
            unit->timings++;
            unit->least_ratio = fmin(unit->least_ratio, alone[i].nanoseconds / median);
        }
    }
    free(alone);
    free(times);
}

size_t units_reached(const struct units *units, unsigned kernels)
{
    size_t reached = 0;
    for (size_t i = 0; i < units->count; i++)
        reached += (units->list[i].kernels & kernels) == kernels;
    return reached;
}

void units_add_speeds(const struct units *units, cJSON *details)
{
    cJSON *slow_units = cJSON_AddArrayToObject(details, "slow_units");
    double slowest = NAN;
    for (size_t i = 0; i < units->count; i++) {
        const struct unit *unit = &units->list[i];
        if (unit->timings < LEAST_TIMINGS)
            continue;
        slowest = fmax(slowest, unit->least_ratio);
        if (unit->least_ratio >= slow_ratio && cJSON_GetArraySize(slow_units) < MAX_SLOW_UNITS) {
            cJSON *entry = json_append_object(slow_units);
            json_add_number(entry, "compute_unit", unit->id);
            json_add_measure(entry, "ratio", unit->least_ratio);
        }
    }
    json_add_measure(details, "slowest_unit_ratio", slowest);
}
