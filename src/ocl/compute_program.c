/* Building programs, and their kernels. */
#include "ocl/compute_state.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PROGRAMS = 64,
    MAX_LOG_BYTES = 1 << 20,
};

static void fail_build(struct compute *compute, cl_program program, cl_int code)
{
    char *log = mem_alloc(MAX_LOG_BYTES + 1);
    if (clGetProgramBuildInfo(program, compute->device, CL_PROGRAM_BUILD_LOG, MAX_LOG_BYTES, log,
                              NULL) != CL_SUCCESS)
        log[0] = '\0';
    char text[API_ERROR_SIZE];
    compute_fail(compute, RESULT_BUILD_FAILED, "clBuildProgram gave %s: %s",
                 api_error_text(code, text), log[strspn(log, " \n")] ? log : "its log is empty");
    free(log);
}

/* Returns the program, or releases it and returns NULL. */
static cl_program compile(struct compute *compute, cl_program program, const char *options)
{
    cl_int code = clBuildProgram(program, 1, &compute->device, options, NULL, NULL);
    if (code == CL_SUCCESS)
        return program;
    fail_build(compute, program, code);
    clReleaseProgram(program);
    return NULL;
}

static cl_program build(struct compute *compute, const char *const *sources, const char *options)
{
    cl_uint count = 0;
    while (sources[count])
        count++;
    cl_int code = CL_SUCCESS;
    cl_program program =
        clCreateProgramWithSource(compute->context, count, (const char **)sources, NULL, &code);
    if (!compute_check(compute, "clCreateProgramWithSource", code))
        return NULL;
    program = compile(compute, program, options);
    if (!program || !text_has_word(options, "-D" COMPUTE_SM90A))
        return program;
    cl_program retargeted = compute_retarget(compute, program);
    clReleaseProgram(program);
    return retargeted ? compile(compute, retargeted, "") : NULL;
}

/* A kernel keeps its program alive, so the oldest can go at any time. */
static void forget_oldest(struct compute *compute)
{
    struct program **link = &compute->programs;
    for (size_t i = 0; *link && i < MAX_PROGRAMS; i++)
        link = &(*link)->next;
    if (!*link)
        return;
    clReleaseProgram((*link)->handle);
    free((*link)->key);
    free(*link);
    *link = NULL;
}

static cl_program find_or_build(struct compute *compute, const char *const *sources,
                                const char *options)
{
    struct buffer key = {0};
    buffer_add(&key, options);
    for (size_t i = 0; sources[i]; i++)
        buffer_printf(&key, " %p", (const void *)sources[i]);
    struct program *program = compute->programs;
    while (program && strcmp(program->key, key.data) != 0)
        program = program->next;
    cl_program handle = program ? program->handle : build(compute, sources, options);
    if (handle && !program) {
        program = mem_alloc(sizeof *program);
        *program = (struct program){compute->programs, handle, buffer_take(&key)};
        compute->programs = program;
        forget_oldest(compute);
    }
    buffer_free(&key);
    return handle;
}

compute_kernel compute_build(struct compute *compute, const char *const *sources,
                             const char *options, const char *name)
{
    cl_program program = compute_ok(compute) ? find_or_build(compute, sources, options) : NULL;
    if (!program)
        return NULL;
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &code);
    if (!compute_check(compute, "clCreateKernel", code))
        return NULL;
    compute_own(compute, (struct owned){.kernel = kernel});
    return kernel;
}

unsigned compute_max_group(struct compute *compute, compute_kernel kernel)
{
    /* NVIDIA's driver says 256 for any kernel, yet fits each to its reqd_work_group_size. */
    if (compute->traits.bits & TRAIT_PTX)
        return compute->traits.max_group;
    size_t size = 0;
    if (compute_ok(compute))
        compute_check(compute, "clGetKernelWorkGroupInfo",
                      clGetKernelWorkGroupInfo(kernel, compute->device, CL_KERNEL_WORK_GROUP_SIZE,
                                               sizeof size, &size, NULL));
    return (unsigned)MIN(MAX(size, 1), compute->traits.max_group);
}

void compute_set_arg(struct compute *compute, compute_kernel kernel, unsigned index,
                     const void *value, size_t size)
{
    if (compute_ok(compute))
        compute_check(compute, "clSetKernelArg", clSetKernelArg(kernel, index, size, value));
}
