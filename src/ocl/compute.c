/* Opening the device, and failures. */
#include "ocl/compute_state.h"

#include "base/mem.h"
#include "base/text.h"
#include "ocl/query.h"

#include <stdlib.h>
#include <string.h>

bool compute_ok(const struct compute *compute)
{
    return compute->status == RESULT_OK;
}

enum result_status compute_status(const struct compute *compute)
{
    return compute->status;
}

const char *compute_message(const struct compute *compute)
{
    return compute->message;
}

const struct traits *compute_traits(const struct compute *compute)
{
    return &compute->traits;
}

bool compute_fail(struct compute *compute, enum result_status status, const char *format, ...)
{
    if (!compute_ok(compute))
        return false;
    compute->status = status;
    va_list args;
    va_start(args, format);
    text_vformat(compute->message, sizeof compute->message, format, args);
    va_end(args);
    return false;
}

static enum result_status classify(const char *call, cl_int code)
{
    /* Drivers allocate late, so most calls can run out of memory. CL_OUT_OF_RESOURCES means that
     * only where memory is asked for; elsewhere it is how a fault in a kernel shows. */
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
        (text_starts_with(call, "clCreate") &&
         (code == CL_OUT_OF_RESOURCES || code == CL_INVALID_BUFFER_SIZE)))
        return RESULT_OUT_OF_MEMORY;
    /* In exclusive mode, a device that was listed a moment ago is "invalid" to a second process. */
    if (strcmp(call, "clCreateContext") == 0 &&
        (code == CL_DEVICE_NOT_AVAILABLE || code == CL_INVALID_DEVICE))
        return RESULT_DEVICE_BUSY;
    return RESULT_DRIVER_ERROR;
}

bool compute_check(struct compute *compute, const char *call, cl_int code)
{
    char text[API_ERROR_SIZE];
    if (code != CL_SUCCESS)
        compute_fail(compute, classify(call, code), "%s gave %s", call, api_error_text(code, text));
    return compute_ok(compute);
}

/* Takes the device if it is the one that was listed. */
static bool try_device(struct compute *compute, cl_device_id handle, const cJSON *location)
{
    struct properties texts = query_device(handle);
    cJSON *properties = cJSON_Parse(texts.values);
    struct device device = {0};
    device_describe(&device, properties);
    bool same = strcmp(device.name, json_text(location, "name")) == 0 &&
                strcmp(device.uuid, json_text(location, "uuid")) == 0 &&
                (!device.pci_address[0] ||
                 strcmp(device.pci_address, json_text(location, "pci_address")) == 0);
    if (same) {
        compute->device = handle;
        compute->has_1_2 = json_member(properties, "CL_DEVICE_LINKER_AVAILABLE");
        compute->traits = traits_read(&device, properties);
        if (cJSON_IsFalse(json_member(properties, "CL_DEVICE_COMPILER_AVAILABLE")))
            compute_fail(compute, RESULT_UNSUPPORTED, "the device has no compiler for kernels");
    }
    cJSON_Delete(properties);
    free(texts.values);
    free(texts.errors);
    return same;
}

static cl_platform_id find_device(struct compute *compute, const cJSON *location)
{
    cl_platform_id platforms[API_MAX_PLATFORMS];
    cl_device_id devices[API_MAX_DEVICES];
    cl_uint count = 0;
    uint64_t platform = json_count(location, "platform");
    if (compute_check(compute, "clGetPlatformIDs", api_list_platforms(platforms, &count)) &&
        platform < count &&
        compute_check(compute, "clGetDeviceIDs",
                      api_list_every_device(platforms[platform], devices, &count)))
        for (cl_uint i = 0; i < count; i++)
            if (try_device(compute, devices[(json_count(location, "index") + i) % count], location))
                return platforms[platform];
    compute_fail(compute, RESULT_DRIVER_ERROR, "the driver no longer lists the device");
    return NULL;
}

struct compute *compute_open(const cJSON *location)
{
    struct compute *compute = mem_alloc(sizeof *compute);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)find_device(compute, location), 0};
    cl_int code = CL_SUCCESS;
    if (!compute_ok(compute))
        return compute;
    compute->context = clCreateContext(properties, 1, &compute->device, NULL, NULL, &code);
    if (!compute_check(compute, "clCreateContext", code))
        return compute;
    compute->queue =
        clCreateCommandQueue(compute->context, compute->device, CL_QUEUE_PROFILING_ENABLE, &code);
    compute_check(compute, "clCreateCommandQueue", code);
    return compute;
}
