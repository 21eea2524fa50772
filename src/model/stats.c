#include "model/stats.h"

#include "base/mem.h"

#include <math.h>
#include <stdlib.h>

static const double wait_overhead_s = 300e-6;
static const double rate_tolerance = 0.005;

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

struct spread stats_spread(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return (struct spread){.median = (values[(count - 1) / 2] + values[count / 2]) / 2,
                           .min = values[0],
                           .max = values[count - 1]};
}

/* How far the host's clock was ahead of the device's. The least is the truest, since the host can
 * only learn of an end late. */
static double least_lead_s(const struct sample *samples, size_t count)
{
    double least = INFINITY;
    for (size_t i = 0; i < count; i++)
        least = fmin(least, samples[i].host_end_s - samples[i].device_end_s);
    return least;
}

static bool rates_agree(const struct sample *samples, size_t count)
{
    size_t third = (count + 2) / 3;
    double drift_s = least_lead_s(samples + count - third, third) - least_lead_s(samples, third);
    double span_s = samples[count - third].host_end_s - samples[0].host_end_s;
    return fabs(drift_s) <= rate_tolerance * span_s + wait_overhead_s;
}

bool stats_timers_agree(const struct sample *samples, size_t count)
{
    size_t close = 0;
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &samples[i];
        if (!(sample->device_s > 0 && sample->device_s <= sample->host_s * (1 + rate_tolerance)))
            return false;
        close += sample->device_s >= sample->host_s * 0.9 - sample->waits * wait_overhead_s;
    }
    return close * 2 > count && rates_agree(samples, count);
}
