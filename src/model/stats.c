#include "model/stats.h"

#include "base/mem.h"

#include <math.h>
#include <stdlib.h>

static const double wait_overhead_s = 300e-6;
static const double rate_tolerance = 0.005;
static const double shortest_calibration_s = 0.015;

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

static double lead_s(const struct sample *sample)
{
    return sample->host_end_s - sample->device_end_s;
}

/* The sample whose end the host learned of soonest. It ties the clocks together best. */
static const struct sample *promptest(const struct sample *samples, size_t count)
{
    const struct sample *best = samples;
    for (size_t i = 1; i < count; i++)
        best = lead_s(&samples[i]) < lead_s(best) ? &samples[i] : best;
    return best;
}

/* How much the host's clock gained on the device's, between the first third and the last. */
static double drift_s(const struct sample *samples, size_t count, double *span_s)
{
    size_t third = (count + 2) / 3;
    const struct sample *first = promptest(samples, third);
    const struct sample *last = promptest(samples + count - third, third);
    *span_s = last->host_end_s - first->host_end_s;
    return lead_s(last) - lead_s(first);
}

static bool rates_agree(const struct sample *samples, size_t count)
{
    double span_s = 0;
    double drift = drift_s(samples, count, &span_s);
    return fabs(drift) <= rate_tolerance * span_s + wait_overhead_s;
}

double stats_device_scale(const struct sample *samples, size_t count)
{
    double span_s = 0;
    double drift = drift_s(samples, count, &span_s);
    return span_s >= shortest_calibration_s ? span_s / (span_s - drift) : 1;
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
