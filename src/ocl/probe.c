#include "ocl/probe.h"

#include "base/parent.h"
#include "model/probe_protocol.h"
#include "ocl/query.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>

/* In the order of enum device_type. */
static const cl_device_type type_bits[DEVICE_TYPE_COUNT] = {
    CL_DEVICE_TYPE_GPU,    CL_DEVICE_TYPE_CPU,     CL_DEVICE_TYPE_ACCELERATOR,
    CL_DEVICE_TYPE_CUSTOM, CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_ALL};

struct platform_devices {
    cl_platform_id platform;
    cl_device_id devices[API_MAX_DEVICES];
    cl_uint count;
};

static void send_failure(const char *call, const char *text)
{
    parent_send(probe_failure_encode((struct probe_failure){.call = call, .error = text}));
}

static void note_call(const char *call, cl_int code)
{
    char text[API_ERROR_SIZE];
    if (code != CL_SUCCESS)
        send_failure(call, api_error_text(code, text));
}

static void send_devices(const struct platform_devices *found)
{
    unsigned listed_as[API_MAX_DEVICES] = {0};
    for (unsigned type = 0; type < DEVICE_ALL; type++) {
        cl_device_id of_type[API_MAX_DEVICES];
        cl_uint count = 0;
        api_list_devices(found->platform, type_bits[type], of_type, &count);
        for (cl_uint i = 0; i < found->count; i++)
            if (api_find_device(of_type, count, found->devices[i]) >= 0)
                listed_as[i] |= 1U << type;
    }
    for (cl_uint i = 0; i < found->count; i++)
        parent_send(
            probe_device_encode(query_device(found->devices[i]), listed_as[i] | 1U << DEVICE_ALL));
}

static void try_context(const struct platform_devices *found, cl_device_type type, cJSON *entry)
{
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)found->platform, 0};
    cl_device_id devices[API_MAX_DEVICES] = {0};
    cl_int code = CL_SUCCESS;
    cl_context context = clCreateContextFromType(properties, type, NULL, NULL, &code);
    if (code == CL_SUCCESS) {
        code = clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL);
        clReleaseContext(context);
    }
    char text[API_ERROR_SIZE];
    if (code != CL_SUCCESS) {
        json_add_text(entry, "error", api_error_text(code, text));
        return;
    }
    cJSON *indices = cJSON_AddArrayToObject(entry, "devices");
    for (cl_uint i = 0; i < found->count; i++)
        if (api_find_device(devices, API_MAX_DEVICES, found->devices[i]) >= 0)
            cJSON_AddItemToArray(indices, cJSON_CreateNumber(i));
}

static void send_contexts(const struct platform_devices *found)
{
    cJSON *message = message_new(probe_report_names[PROBE_CONTEXTS]);
    for (unsigned type = 0; type < DEVICE_TYPE_COUNT; type++)
        try_context(found, type_bits[type],
                    cJSON_AddObjectToObject(message, device_type_names[type]));
    parent_send(message);
}

/* Says which file the library is, or why it cannot be loaded: the loader keeps both to itself. */
static void send_library(const char *library)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *map = NULL;
    char path[PATH_MAX];
    if (!handle) {
        send_failure("dlopen", dlerror());
    } else if (dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && realpath(map->l_name, path)) {
        parent_send(probe_library_encode(path));
    }
}

static void report(const char *library, bool contexts)
{
    cl_platform_id platforms[API_MAX_PLATFORMS];
    cl_uint count = 0;
    note_call("clGetPlatformIDs", api_list_platforms(platforms, &count));
    send_library(library);
    for (cl_uint i = 0; i < count; i++) {
        struct platform_devices found = {.platform = platforms[i]};
        parent_send(probe_platform_encode(query_platform(found.platform)));
        note_call("clGetDeviceIDs",
                  api_list_every_device(found.platform, found.devices, &found.count));
        send_devices(&found);
        if (contexts)
            send_contexts(&found);
    }
}

void probe_report(void)
{
    struct buffer input = {0};
    bool closed = false;
    cJSON *request = parent_receive(&input, -1, &closed);
    if (request) {
        struct probe_order order = probe_order_decode(request);
        report(order.library, order.try_contexts);
        parent_send(message_new(probe_report_names[PROBE_DONE]));
    }
    cJSON_Delete(request);
    buffer_free(&input);
}
