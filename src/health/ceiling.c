#include "health/ceiling.h"

#include "base/mem.h"

#include <math.h>
#include <string.h>

/* Dense operations in a cycle of one compute unit, by NVIDIA's compute capability. They are those
 * of the data-centre cards in its architecture papers; other models of a capability may have fewer.
 */
static const unsigned capabilities[] = {80, 86, 89, 90};
static const struct {
    const char *precision;
    unsigned operations[COUNT_OF(capabilities)];
} matrix_rates[] = {
    {"fp16", {2048, 1024, 1024, 4096}}, {"bf16", {2048, 1024, 1024, 4096}},
    {"tf32", {1024, 512, 512, 2048}},   {"fp8", {0, 0, 2048, 8192}},
    {"int8", {4096, 2048, 2048, 8192}}, {"fp64", {128, 4, 4, 256}},
};

/* 0 if it is not known. */
static double matrix_operations_per_cycle(const struct device *device, const char *precision)
{
    cJSON *properties = cJSON_Parse(device->properties.values);
    uint64_t capability = json_count(properties, "CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV") * 10 +
                          json_count(properties, "CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV");
    cJSON_Delete(properties);
    for (size_t row = 0; row < COUNT_OF(matrix_rates); row++)
        for (size_t i = 0; i < COUNT_OF(capabilities); i++)
            if (capabilities[i] == capability &&
                strcmp(matrix_rates[row].precision, precision) == 0)
                return matrix_rates[row].operations[i];
    return 0;
}

static double unit_cycles_per_s(const struct device *device, const struct reading *highs)
{
    return device->compute_units *
           fmax(reading_get(highs, METRIC_CLOCK_MAX, "graphics"), device->max_clock_mhz * 1e6);
}

static double if_known(double ceiling, const struct reading *highs)
{
    /* A MIG device has a share of the card that the readings do not give. */
    bool whole = !(reading_get(highs, METRIC_MIG_ENABLED, NULL) > 0);
    return whole && ceiling > 0 && isfinite(ceiling) ? ceiling : NAN;
}

static double matrix_ceiling(const char *precision, const struct device *device,
                             const struct reading *highs)
{
    return if_known(
        matrix_operations_per_cycle(device, precision) * unit_cycles_per_s(device, highs), highs);
}

static double link_bytes_per_s(double generation, double lanes)
{
    if (!(generation >= 1 && generation <= 7))
        return NAN;
    /* 8b/10b coding up to the second generation, and 128b/130b or better from the third. */
    double lane_bits_per_s =
        generation < 3 ? generation * 2e9 : pow(2, generation) * 1e9 * 128 / 130;
    return lanes * lane_bits_per_s / 8;
}

double ceiling_of(enum bound_kind kind, const struct device *device, const struct reading *highs)
{
    double ceiling = NAN;
    if (kind == BOUND_FP32) /* a lane does a multiply and an add each cycle */
        ceiling = 2 * device->fp32_lanes * unit_cycles_per_s(device, highs);
    else if (kind == BOUND_MATRIX)
        ceiling = matrix_ceiling("fp16", device, highs);
    else if (kind == BOUND_MEMORY) /* NVML's clock is half the rate of transfers */
        ceiling = reading_get(highs, METRIC_MEMORY_BUS_WIDTH, NULL) * 2 *
                  reading_get(highs, METRIC_CLOCK_MAX, "memory");
    else if (kind == BOUND_LINK) /* as it ran, since a slot may be slower than its card */
        ceiling = link_bytes_per_s(reading_get(highs, METRIC_PCIE_GENERATION, NULL),
                                   reading_get(highs, METRIC_PCIE_WIDTH, NULL));
    return if_known(ceiling, highs);
}

double ceiling_of_run(const struct params *params, const struct device *device,
                      const struct reading *highs)
{
    enum bound_kind kind = params->workload->bound.kind;
    cJSON *changed = params_changed_to_json(params);
    cJSON_DeleteItemFromObject(changed, param_seconds.name);
    const char *precision = json_text(changed, "precision");
    double ceiling = NAN;
    if (!changed->child)
        ceiling = ceiling_of(kind, device, highs);
    else if (kind != BOUND_NONE && cJSON_GetArraySize(changed) == 1)
        ceiling = matrix_ceiling(precision, device, highs);
    cJSON_Delete(changed);
    return ceiling;
}

double ceiling_share_under_cap(enum bound_kind kind, const struct reading *lows,
                               const struct reading *highs)
{
    if (kind != BOUND_FP32 || !(reading_get(highs, METRIC_THROTTLED, "power_cap") > 0))
        return 1;
    return fmin(1, reading_get(lows, METRIC_CLOCK, "graphics") /
                       reading_get(highs, METRIC_CLOCK_MAX, "graphics"));
}
