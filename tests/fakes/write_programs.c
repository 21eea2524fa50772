/* For tests/cross.sh: writes out the programs that workloads would build on a kind of GPU.
 *
 * Usage: write-programs GPU DIRECTORY < RUNS, where each line is a workload and its parameters as
 * JSON; "*" stands for every workload. It stands in for the OpenCL calls up to the first
 * allocation, which it refuses. Each program becomes NAME.cl and NAME.options. */
#include "base/mem.h"
#include "base/text.h"
#include "bench/catalogue.h"
#include "bench/harness.h"
#include "ocl/compute_state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ANY_GPU = TRAIT_GPU | TRAIT_INT64 | TRAIT_IMAGES | TRAIT_FMA,
    NVIDIA = ANY_GPU | TRAIT_FP64 | TRAIT_PTX | TRAIT_PTX80,
};

static const struct {
    const char *name;
    unsigned bits;
    unsigned compute_capability;
    unsigned compute_units;
    uint64_t local_bytes;
} gpus[] = {
    {"gfx942", ANY_GPU | TRAIT_FP16 | TRAIT_FP64 | TRAIT_MFMA, 0, 304, 65536},
    {"gfx1100", ANY_GPU | TRAIT_FP16 | TRAIT_FP64 | TRAIT_WMMA, 0, 48, 65536},
    {"dg2-g10", ANY_GPU | TRAIT_FP16 | TRAIT_XMX8, 0, 512, 65536},
    {"pvc", ANY_GPU | TRAIT_FP16 | TRAIT_FP64 | TRAIT_XMX16, 0, 1024, 131072},
    {"sm_80", NVIDIA, 80, 108, 49152},
    {"sm_90", NVIDIA | TRAIT_SM90A, 90, 132, 49152},
};

static const char *directory;
static const char *workload_name;
static unsigned programs;
static char handle; /* what every OpenCL object points to */

static FILE *create(const char *extension)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s-%u.%s", directory, workload_name, programs, extension);
    FILE *file = fopen(path, "w");
    if (!file) {
        perror(path);
        exit(1);
    }
    return file;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    programs++;
    FILE *file = create("cl");
    for (cl_uint i = 0; i < count; i++)
        fputs(strings[i], file);
    fclose(file);
    return (cl_program)&handle;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void (*pfn_notify)(cl_program, void *), void *user_data)
{
    if (options[0]) {
        FILE *file = create("options");
        fputs(options, file);
        fclose(file);
    }
    return CL_SUCCESS;
}

cl_program __wrap_compute_retarget(struct compute *compute, cl_program plain)
{
    return plain;
}

cl_int clReleaseProgram(cl_program program)
{
    return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    return (cl_kernel)&handle;
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    return CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info param_name, size_t param_value_size,
                                void *param_value, size_t *param_value_size_ret)
{
    *(size_t *)param_value = 1024;
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue command_queue)
{
    return CL_SUCCESS;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    *errcode_ret = CL_INVALID_CONTEXT;
    return NULL;
}

static bool beat(void *context, double progress, bool loaded)
{
    return true;
}

static void try_run(struct harness *harness, const struct workload_info *workload, const char *text)
{
    struct harness_run run = {.heartbeat = beat};
    struct error error;
    cJSON *params = json_parse(text, strlen(text), &error);
    params_init(&run.params, workload);
    if (!params || !params_parse(&run.params, params, &error)) {
        fprintf(stderr, "%s: %s\n", workload->name, error.message);
        exit(1);
    }
    cJSON_Delete(params);
    params_choose(&run.params, "seed", 1);
    workload_name = workload->name;
    struct result result;
    harness_run(harness, &run, &result);
    result_free(&result);
}

/* A suite's members bring parameters that change the programs, such as a layer's backward pass. */
static void try_all(struct harness *harness)
{
    for (catalogue_entry *entry = catalogue; *entry; entry++) {
        if (!(*entry)->members)
            try_run(harness, *entry, "{}");
        for (const struct suite_member *member = (*entry)->members; member && member->workload;
             member++)
            if (member->params)
                try_run(harness, catalogue_find(catalogue, member->workload), member->params);
    }
}

int main(int argc, char **argv)
{
    size_t gpu = 0;
    while (argc == 3 && gpu < COUNT_OF(gpus) && strcmp(gpus[gpu].name, argv[1]) != 0)
        gpu++;
    if (argc != 3 || gpu == COUNT_OF(gpus)) {
        fputs("usage: write-programs GPU DIRECTORY < RUNS\n", stderr);
        return 2;
    }
    directory = argv[2];
    text_init();
    struct compute compute = {.queue = (cl_command_queue)&handle,
                              .traits = {.bits = gpus[gpu].bits,
                                         .compute_capability = gpus[gpu].compute_capability,
                                         .compute_units = gpus[gpu].compute_units,
                                         .max_group = 1024,
                                         .float_width = 1,
                                         .global_bytes = 16ULL << 30,
                                         .max_alloc_bytes = 4ULL << 30,
                                         .cache_bytes = 1 << 22,
                                         .local_bytes = gpus[gpu].local_bytes,
                                         .image_width = 16384,
                                         .image_height = 16384}};
    struct harness harness = {.compute = &compute};
    char name[64];
    char params[512];
    while (scanf("%63s %511[^\n]", name, params) == 2) {
        if (strcmp(name, "*") == 0)
            try_all(&harness);
        else
            try_run(&harness, catalogue_find(catalogue, name), params);
    }
    return 0;
}
