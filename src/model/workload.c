#include "model/workload.h"

#include "base/mem.h"

#include <string.h>
#include <strings.h>

const struct param_spec param_seed = {
    "seed", PARAM_COUNT, "Seed of the random inputs; a new one for each job", .max = UINT32_MAX};
const struct param_spec param_seconds = {"seconds", PARAM_DURATION, "How long to keep measuring",
                                         .max = 86400};
const struct param_spec param_variant = {
    .name = "variant", PARAM_VARIANT, "The kernel variant; the first that suits the device"};

const struct workload_info *catalogue_find(catalogue_entry *catalogue, const char *name)
{
    for (; *catalogue; catalogue++)
        if (strcasecmp((*catalogue)->name, name) == 0)
            return *catalogue;
    return NULL;
}

bool workload_is_rate(const struct workload_info *workload)
{
    return strcmp(workload->unit, "s") != 0;
}

const struct param_spec *workload_param(const struct workload_info *workload, size_t index)
{
    static const struct param_spec *const common[] = {&param_seed, &param_seconds, &param_variant};
    for (const struct param_spec *const *own = workload->params; own && *own; own++)
        if (index-- == 0)
            return *own;
    return index < (workload->members ? 2 : COUNT_OF(common)) ? common[index] : NULL;
}

const char *workload_choice(const struct workload_info *workload, const struct param_spec *spec,
                            size_t index)
{
    if (spec->kind == PARAM_VARIANT)
        return workload->variants[index].name;
    return spec->kind == PARAM_CHOICE ? spec->choices[index] : NULL;
}
