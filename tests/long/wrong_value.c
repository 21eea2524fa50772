/* Flips one random bit of one random output after the last timed pass, in gemm of each type and in
 * every member of the `layers` suite, at their default sizes. Each such run must be a wrong result
 * that names the value. It takes the first device of the first platform; wrong_value.sh builds it.
 *
 * Usage: wrong-value TRIALS SEED [PART PARTS], where one of PARTS processes takes each case. */
#include "base/text.h"
#include "bench/catalogue.h"
#include "bench/gemm/product.h"
#include "bench/harness.h"
#include "bench/layers/layer.h"
#include "bench/stage.h"
#include "ocl/query.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_OUTPUTS = 8
};

struct output {
    compute_memory memory;
    uint64_t count;
    uint64_t element_bytes;
};

static bool is_spoiling;
static uint64_t spoiled_index;

static uint64_t draw(uint64_t limit)
{
    return (uint64_t)(drand48() * (double)limit);
}

static struct output draw_output(const struct plan *plan)
{
    if (strcmp(plan->workload->info.name, "gemm") == 0) {
        const struct matrix *d = &((const struct product *)plan->state)->d;
        return (struct output){d->array->memory, d->rows * d->columns, format_bytes(d->format)};
    }
    const struct layer *layer = plan->state;
    struct output outputs[MAX_OUTPUTS] = {0};
    uint64_t count = 0;
    for (const struct array *array = plan->arrays; array; array = array->next)
        if (array->reference || array == layer->totals)
            outputs[count++] = (struct output){array->memory, array->count, sizeof(float)};
    return outputs[draw(count)];
}

static void flip_one_bit(struct plan *plan)
{
    struct output output = draw_output(plan);
    spoiled_index = draw(output.count);
    uint64_t offset = spoiled_index * output.element_bytes + draw(output.element_bytes);
    unsigned char byte = 0;
    compute_read(plan->compute, output.memory, offset, 1, &byte);
    stage_wait(plan, NULL);
    byte ^= 1U << draw(8);
    compute_write(plan->compute, output.memory, offset, 1, &byte);
    stage_wait(plan, NULL);
}

void __real_stage_enqueue(struct plan *plan, enum phase phase, struct sample *sample);
void __wrap_stage_enqueue(struct plan *plan, enum phase phase, struct sample *sample)
{
    if (phase == PHASE_VERIFY && is_spoiling)
        flip_one_bit(plan);
    __real_stage_enqueue(plan, phase, sample);
}

static bool beat(void *context, double progress, bool loaded)
{
    (void)context;
    (void)progress;
    (void)loaded;
    return true;
}

static struct result run_once(struct harness *harness, const struct suite_member *member)
{
    struct harness_run run = {.heartbeat = beat};
    struct error error;
    cJSON *params = member->params ? cJSON_Parse(member->params) : NULL;
    params_init(&run.params, catalogue_find(catalogue, member->workload));
    params_parse(&run.params, params, &error);
    cJSON_Delete(params);
    params_choose(&run.params, "seconds", 0);
    params_choose(&run.params, "seed", (double)draw(INT32_MAX));
    struct result result;
    harness_run(harness, &run, &result);
    return result;
}

/* A sound run comes first, so that a wrong result is known to be the flip's doing. */
static bool try_case(struct harness *harness, const struct suite_member *member, long trials)
{
    is_spoiling = false;
    struct result result = run_once(harness, member);
    enum result_status sound = result.status;
    result_free(&result);
    is_spoiling = true;
    long caught = 0;
    long named = 0;
    for (long trial = 0; trial < trials && sound == RESULT_OK; trial++) {
        result = run_once(harness, member);
        const cJSON *first = json_member(result.details, "first_wrong");
        caught += result.status == RESULT_WRONG;
        named += json_number(first, "index") == (double)spoiled_index;
        result_free(&result);
    }
    printf("%s %s: %s when sound; caught %ld and named %ld of %ld\n", member->workload,
           member->params ? member->params : "{}", result_status_names[sound], caught, named,
           trials);
    fflush(stdout);
    return sound == RESULT_UNSUPPORTED || (caught == trials && named == trials);
}

static struct compute *open_first_device(void)
{
    cl_platform_id platform = NULL;
    cl_device_id handle = NULL;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &handle, NULL)) {
        fputs("there is no device\n", stderr);
        exit(2);
    }
    struct properties texts = query_device(handle);
    cJSON *properties = cJSON_Parse(texts.values);
    struct device device = {0};
    device_describe(&device, properties);
    cJSON *location = cJSON_Parse("{\"platform\": 0, \"index\": 0}");
    json_add_text(location, "name", device.name);
    json_add_text(location, "uuid", device.uuid);
    json_add_text(location, "pci_address", device.pci_address);
    struct compute *compute = compute_open(location);
    cJSON_Delete(location);
    cJSON_Delete(properties);
    free(texts.values);
    free(texts.errors);
    return compute;
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 5) {
        fputs("usage: wrong-value TRIALS SEED [PART PARTS]\n", stderr);
        return 2;
    }
    long trials = strtol(argv[1], NULL, 10);
    long part = argc == 5 ? strtol(argv[3], NULL, 10) : 0;
    long parts = argc == 5 ? strtol(argv[4], NULL, 10) : 1;
    srand48(strtol(argv[2], NULL, 10) * parts + part);
    text_init();
    /* With a rate for it, mem_copy is not run beside the layers. */
    struct harness harness = {.compute = open_first_device(), .copy_bytes_per_s = 1};
    bool passed = true;
    long number = 0;
    const struct suite_member *member = catalogue_find(catalogue, "acceptance")->members;
    for (; member->workload; member++)
        if (strcmp(member->workload, "gemm") == 0 && number++ % parts == part)
            passed &= try_case(&harness, member, trials);
    for (member = catalogue_find(catalogue, "layers")->members; member->workload; member++)
        if (number++ % parts == part)
            passed &= try_case(&harness, member, trials);
    return passed ? 0 : 1;
}
