/* Reaching the instructions that only NVIDIA's Hopper has: wgmma, and the tensor copy engine's
 * maps.
 *
 * They need the PTX target sm_90a. NVIDIA's OpenCL compiles source for plain sm_90, whatever the
 * options, but a program's binary is PTX text, and it accepts that text back with another target.
 * So kernels write those instructions as comments, which pass through the first build unread. */
#include "ocl/compute_state.h"

#include "base/buffer.h"
#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

static const char plain_target[] = "\n.target sm_90";
static const char hiding_mark[] = "//sm_90a ";

/* Before PTX 8.5 (driver 555), a tensor map's strides were counted in another unit. */
static bool is_too_old(const char *ptx)
{
    static const char directive[] = "\n.version ";
    const char *version = strstr(ptx, directive);
    return strstr(ptx, "tensormap.") &&
           (!version || strtod(version + strlen(directive), NULL) < 8.5);
}

/* The caller frees the text. NULL if it is not PTX for sm_90, or is too old. */
static char *edit(const char *ptx)
{
    const char *rest = strstr(ptx, plain_target);
    if (!rest || is_too_old(ptx))
        return NULL;
    rest += strlen(plain_target);
    struct buffer edited = {0};
    buffer_printf(&edited, "%.*s%s", (int)(rest - ptx), ptx, *rest == 'a' ? "" : "a");
    for (const char *mark = strstr(rest, hiding_mark); mark; mark = strstr(rest, hiding_mark)) {
        buffer_printf(&edited, "%.*s", (int)(mark - rest), rest);
        rest = mark + strlen(hiding_mark);
    }
    buffer_add(&edited, rest);
    return buffer_take(&edited);
}

/* The caller frees the text, which is empty if the driver gives none. */
static char *read_binary(cl_program program)
{
    size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS)
        size = 0;
    char *binary = mem_alloc(size + 1);
    char *binaries[] = {binary}; /* one for each device */
    if (size && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL) !=
                    CL_SUCCESS)
        binary[0] = '\0';
    return binary;
}

cl_program compute_retarget(struct compute *compute, cl_program plain)
{
    char *binary = read_binary(plain);
    char *ptx = edit(binary);
    free(binary);
    if (!ptx) {
        compute_fail(compute, RESULT_BUILD_FAILED,
                     "the program's binary is not PTX for sm_90 of a late enough version");
        return NULL;
    }
    size_t size = strlen(ptx) + 1;
    cl_int code = CL_SUCCESS;
    cl_program program = clCreateProgramWithBinary(compute->context, 1, &compute->device, &size,
                                                   (const unsigned char **)&ptx, NULL, &code);
    free(ptx);
    if (code == CL_SUCCESS)
        return program;
    char text[API_ERROR_SIZE];
    compute_fail(compute, RESULT_BUILD_FAILED, "the driver refused PTX for sm_90a with %s",
                 api_error_text(code, text));
    return NULL;
}
