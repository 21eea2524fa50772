/* A fake OpenCL driver. It lists the devices in its script (script.h), runs their kernels on PoCL,
 * and has the faults that the script asks for:
 *
 *   platform, devices[]  {property id: bytes in hex, or an error code}, over PoCL's own
 *   abort, hang, delay, errors   by the name of a call
 *   overcount            clGetDeviceIDs claims this many devices
 *   no_platform, group_limit, alloc_limit, timestamp_factor
 *   pace, slowness       see pace.h
 *   stub                 source to build in place of a workload's own
 *   drop_transfers       a size: reads and writes of that many bytes do nothing
 *   skip                 a kernel's name, "*" for a workload's own, or "all": it does no work
 *   spoil                {kernel, offset, flip, add, set}: changes bits in each buffer that it may
 * write
 */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "pace.h"
#include "script.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEVICES = 128,
    MAX_BINDINGS = 4096,
};

/* The loader finds an object's driver through its first member. PoCL never reads it. */
struct object {
    const cl_icd_dispatch *dispatch;
};

static cl_icd_dispatch real;
static cl_icd_dispatch ours;
static cl_platform_id real_platform;
static cl_device_id real_device;
static struct object platform = {&ours};
static struct object devices[MAX_DEVICES];
static struct binding {
    cl_kernel kernel;
    cl_mem memory;
    bool launched;
} bindings[MAX_BINDINGS];
static size_t binding_count;
static cl_uint first_group;
static cl_device_id chosen; /* the context's */

static void *adopt(void *object)
{
    if (object)
        ((struct object *)object)->dispatch = &ours;
    return object;
}

/* Answers from the script, if it has this property. */
static bool scripted(const cJSON *properties, cl_uint id, size_t size, void *out, size_t *needed,
                     cl_int *code)
{
    char key[16];
    snprintf(key, sizeof key, "%u", id);
    const cJSON *item = script_item(properties, key);
    if (!item)
        return false;
    *code = cJSON_IsNumber(item) ? item->valueint : CL_SUCCESS;
    size_t length = *code ? 0xdeadbeef : strlen(item->valuestring) / 2;
    if (needed)
        *needed = length;
    if (out && *code)
        memset(out, 0xf8, size);
    else if (out && size < length)
        *code = CL_INVALID_VALUE;
    for (size_t i = 0; out && !*code && i < length; i++)
        ((unsigned char *)out)[i] = (unsigned char)strtoul(
            (char[]){item->valuestring[2 * i], item->valuestring[2 * i + 1], 0}, NULL, 16);
    return true;
}

static cl_int get_platform_info(cl_platform_id handle, cl_platform_info id, size_t size, void *out,
                                size_t *needed)
{
    cl_int code = CL_SUCCESS;
    return scripted(script_item(script(), "platform"), id, size, out, needed, &code)
               ? code
               : real.clGetPlatformInfo(real_platform, id, size, out, needed);
}

static cl_int get_device_info(cl_device_id handle, cl_device_info id, size_t size, void *out,
                              size_t *needed)
{
    int index = (int)((struct object *)handle - devices);
    cl_int code = CL_SUCCESS;
    if (!scripted(cJSON_GetArrayItem(script_item(script(), "devices"), index), id, size, out,
                  needed, &code))
        code = real.clGetDeviceInfo(real_device, id, size, out, needed);
    if (id == CL_DEVICE_PLATFORM && out)
        *(void **)out = &platform;
    return code;
}

static cl_int get_device_ids(cl_platform_id handle, cl_device_type wanted, cl_uint size,
                             cl_device_id *out, cl_uint *count)
{
    cl_int code = script_fault(script(), "clGetDeviceIDs");
    cl_uint found = 0;
    for (int i = 0; !code && i < cJSON_GetArraySize(script_item(script(), "devices")); i++) {
        cl_device_type type = 0;
        get_device_info(adopt(&devices[i]), CL_DEVICE_TYPE, sizeof type, &type, NULL);
        if (!(wanted & type) && !(wanted == CL_DEVICE_TYPE_DEFAULT && i == 0))
            continue;
        if (out && found < size)
            out[found] = (cl_device_id)&devices[i];
        found++;
    }
    if (found && count)
        *count = (cl_uint)script_number(script(), "overcount", found);
    return code ? code : found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static size_t limit_of(cl_device_info id)
{
    size_t limit = 0;
    return get_device_info(chosen, id, sizeof limit, &limit, NULL) || !limit ? SIZE_MAX : limit;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *list,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *code)
{
    *code = script_fault(script(), "clCreateContext");
    chosen = list[0];
    pace_choose_device((int)((struct object *)list[0] - devices));
    return *code ? NULL : adopt(real.clCreateContext(NULL, 1, &real_device, NULL, NULL, code));
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *code)
{
    return adopt(real.clCreateCommandQueue(context, real_device, properties, code));
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *code)
{
    if (size > limit_of(CL_DEVICE_MAX_MEM_ALLOC_SIZE))
        abort(); /* the product must not even ask */
    *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return (double)size > script_number(script(), "alloc_limit", 1e18)
               ? NULL
               : real.clCreateBuffer(context, flags, size, host, code);
}

static cl_program create_program(cl_context context, cl_uint count, const char **sources,
                                 const size_t *lengths, cl_int *code)
{
    const char *stub = script_text(script(), "stub");
    if (stub[0] && !strstr(sources[count - 1], "fill_poison"))
        return adopt(real.clCreateProgramWithSource(context, 1, &stub, NULL, code));
    return adopt(real.clCreateProgramWithSource(context, count, sources, lengths, code));
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *list,
                            const char *options, void (*notify)(cl_program, void *), void *data)
{
    cl_int code = script_fault(script(), "clBuildProgram");
    char with_info[2048];
    snprintf(with_info, sizeof with_info, "%s -cl-kernel-arg-info", options);
    return code ? code : real.clBuildProgram(program, 1, &real_device, with_info, NULL, NULL);
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info id,
                             size_t size, void *out, size_t *needed)
{
    return real.clGetProgramBuildInfo(program, real_device, id, size, out, needed);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code)
{
    return adopt(real.clCreateKernel(program, name, code));
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info id,
                             size_t size, void *out, size_t *needed)
{
    cl_int code = real.clGetKernelWorkGroupInfo(kernel, real_device, id, size, out, needed);
    if (id == CL_KERNEL_WORK_GROUP_SIZE)
        *(size_t *)out = (size_t)script_number(script(), "group_limit", 4096);
    return code;
}

static cl_int set_arg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_type_qualifier type = 0;
    real.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                            NULL);
    real.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof type, &type, NULL);
    if (index)
        pace_forget();
    else
        first_group = *(const cl_uint *)value;
    bool known = false;
    for (size_t i = 0; i < binding_count && size == sizeof(cl_mem); i++)
        known |= bindings[i].kernel == kernel && bindings[i].memory == *(const cl_mem *)value;
    if (!known && space == CL_KERNEL_ARG_ADDRESS_GLOBAL && !(type & CL_KERNEL_ARG_TYPE_CONST) &&
        binding_count < MAX_BINDINGS)
        bindings[binding_count++] = (struct binding){kernel, *(const cl_mem *)value};
    return real.clSetKernelArg(kernel, index, size, value);
}

static cl_int release_kernel(cl_kernel kernel)
{
    for (size_t i = binding_count; i-- > 0;)
        if (bindings[i].kernel == kernel)
            bindings[i] = bindings[--binding_count];
    script_fault(script(), "clReleaseKernel");
    pace_end_run();
    return real.clReleaseKernel(kernel);
}

static bool is_named(cl_kernel kernel, const char *pattern)
{
    char name[64] = "";
    real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    bool own = strncmp(name, "fill_", 5) != 0 && strncmp(name, "find_", 5) != 0;
    return !strcmp(pattern, name) || !strcmp(pattern, "all") || (own && !strcmp(pattern, "*"));
}

static void spoil(cl_command_queue queue, cl_mem memory, const cJSON *order)
{
    size_t offset = (size_t)script_number(order, "offset", 0);
    cl_ulong bits = 0;
    if (real.clEnqueueReadBuffer(queue, memory, CL_TRUE, offset, sizeof bits, &bits, 0, NULL, NULL))
        return;
    bits ^= strtoull(script_text(order, "flip"), NULL, 0);
    bits += strtoull(script_text(order, "add"), NULL, 0);
    bits |= strtoull(script_text(order, "set"), NULL, 0);
    real.clEnqueueWriteBuffer(queue, memory, CL_TRUE, offset, sizeof bits, &bits, 0, NULL, NULL);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint waits,
                     const cl_event *wait_list, cl_event *event)
{
    cl_int code = script_fault(script(), "clEnqueueNDRangeKernel");
    if (!code && ((double)local[0] > script_number(script(), "group_limit", 4096) ||
                  local[0] > limit_of(CL_DEVICE_MAX_WORK_GROUP_SIZE)))
        code = CL_INVALID_WORK_GROUP_SIZE;
    char name[64] = "";
    real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    pace_spend(name, global[0]);
    pace_spend("launch", 1);
    if (!is_named(kernel, "*"))
        pace_forget();
    bool repeats = pace_repeats(kernel, first_group, global[0]);
    if (!code)
        code = repeats || is_named(kernel, script_text(script(), "skip"))
                   ? event ? real.clEnqueueMarker(queue, event) : CL_SUCCESS
                   : real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                 waits, wait_list, event);
    if (!code && event)
        adopt(*event);
    for (size_t i = 0; i < binding_count; i++)
        bindings[i].launched |= bindings[i].kernel == kernel;
    const cJSON *order = script_item(script(), "spoil");
    for (size_t i = 0; order && !repeats && i < binding_count; i++)
        if (bindings[i].kernel == kernel && is_named(kernel, script_text(order, "kernel")))
            spoil(queue, bindings[i].memory, order);
    return code;
}

/* True if it is to be dropped. Until a kernel has had a buffer, it stays in the host's memory, and
 * moving it takes no time. */
static bool begin_transfer(cl_mem memory, size_t size)
{
    for (size_t i = 0; i < binding_count; i++)
        if (bindings[i].memory == memory && bindings[i].launched) {
            pace_spend("byte", size);
            break;
        }
    pace_forget();
    return (double)size == script_number(script(), "drop_transfers", -1);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                          size_t size, void *out, cl_uint waits, const cl_event *list,
                          cl_event *event)
{
    return begin_transfer(memory, size) ? CL_SUCCESS
                                        : real.clEnqueueReadBuffer(queue, memory, blocking, offset,
                                                                   size, out, waits, list, event);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                           size_t size, const void *in, cl_uint waits, const cl_event *list,
                           cl_event *event)
{
    return begin_transfer(memory, size) ? CL_SUCCESS
                                        : real.clEnqueueWriteBuffer(queue, memory, blocking, offset,
                                                                    size, in, waits, list, event);
}

static cl_int finish(cl_command_queue queue)
{
    cl_int code = real.clFinish(queue);
    pace_finish();
    return code ? code : script_fault(script(), "clFinish");
}

/* A factor of -1 makes time run backwards. */
static cl_int get_timestamp(cl_event event, cl_profiling_info id, size_t size, void *out,
                            size_t *needed)
{
    cl_int code = real.clGetEventProfilingInfo(event, id, size, out, needed);
    *(cl_ulong *)out *= (cl_ulong)(cl_long)script_number(script(), "timestamp_factor", 1);
    return code;
}

static void load_pocl(void)
{
    void *(*lookup)(const char *) =
        dlsym(dlopen("libpocl.so.2", RTLD_NOW), "clGetExtensionFunctionAddress");
    ((clIcdGetPlatformIDsKHR_fn)lookup("clIcdGetPlatformIDsKHR"))(1, &real_platform, NULL);
    real = *((struct object *)real_platform)->dispatch;
    real.clGetDeviceIDs(real_platform, CL_DEVICE_TYPE_ALL, 1, &real_device, NULL);
    /* Like a 1.1 driver, it has no entries for later calls. */
    memcpy(&ours, &real, offsetof(cl_icd_dispatch, clCreateSubDevices));
    ours.clGetPlatformInfo = get_platform_info;
    ours.clGetDeviceIDs = get_device_ids;
    ours.clGetDeviceInfo = get_device_info;
    ours.clCreateContext = create_context;
    ours.clCreateCommandQueue = create_queue;
    ours.clCreateBuffer = create_buffer;
    ours.clCreateProgramWithSource = create_program;
    ours.clBuildProgram = build_program;
    ours.clGetProgramBuildInfo = get_build_info;
    ours.clCreateKernel = create_kernel;
    ours.clReleaseKernel = release_kernel;
    ours.clGetKernelWorkGroupInfo = get_group_info;
    ours.clSetKernelArg = set_arg;
    ours.clEnqueueNDRangeKernel = launch;
    ours.clEnqueueReadBuffer = read_buffer;
    ours.clEnqueueWriteBuffer = write_buffer;
    ours.clFinish = finish;
    ours.clGetEventProfilingInfo = get_timestamp;
}

static cl_int get_platform_ids(cl_uint size, cl_platform_id *out, cl_uint *count)
{
    puts("a driver may print to standard output");
    fflush(stdout);
    if (script_flag(script(), "no_platform"))
        return CL_PLATFORM_NOT_FOUND_KHR;
    if (!real_platform)
        load_pocl();
    if (out && size)
        *out = (cl_platform_id)&platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return (void *)get_platform_ids;
    return strcmp(name, "clGetPlatformInfo") == 0 ? (void *)get_platform_info : NULL;
}
