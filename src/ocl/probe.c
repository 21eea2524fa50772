#include "ocl/probe.h"

#include "base/parent.h"
#include "ocl/query.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>

/* In the order of enum device_type. */
static const cl_device_type type_bits[DEVICE_TYPE_COUNT] = {
    CL_DEVICE_TYPE_GPU,    CL_DEVICE_TYPE_CPU,     CL_DEVICE_TYPE_ACCELERATOR,
    CL_DEVICE_TYPE_CUSTOM, CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_ALL};

struct listing {
    cl_platform_id platform;
    cl_device_id devices[API_MAX_DEVICES];
    cl_uint count;
};

static void send_problem(const char *call, const char *text)
{
    cJSON *message = message_new("problem");
    json_add_text(message, "call", call);
    json_add_clean_text(message, "error", text);
    parent_send(message);
}

static void check(const char *call, cl_int code)
{
    char text[API_ERROR_SIZE];
    if (code != CL_SUCCESS)
        send_problem(call, api_error_text(code, text));
}

static cJSON *describe(const char *type, struct properties properties)
{
    cJSON *message = message_new(type);
    json_add_text(message, "values", properties.values);
    json_add_text(message, "errors", properties.errors);
    free(properties.values);
    free(properties.errors);
    return message;
}

static void send_devices(const struct listing *listing)
{
    unsigned listed_as[API_MAX_DEVICES] = {0};
    for (unsigned type = 0; type < DEVICE_ALL; type++) {
        cl_device_id of_type[API_MAX_DEVICES];
        cl_uint count = 0;
        api_list_devices(listing->platform, type_bits[type], of_type, &count);
        for (cl_uint i = 0; i < listing->count; i++)
            if (api_find_device(of_type, count, listing->devices[i]) >= 0)
                listed_as[i] |= 1U << type;
    }
    for (cl_uint i = 0; i < listing->count; i++) {
        cJSON *message = describe("device", query_device(listing->devices[i]));
        json_add_number(message, "listed_as", listed_as[i] | 1U << DEVICE_ALL);
        parent_send(message);
    }
}

static void try_context(const struct listing *listing, cl_device_type type, cJSON *entry)
{
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)listing->platform, 0};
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
    for (cl_uint i = 0; i < listing->count; i++)
        if (api_find_device(devices, API_MAX_DEVICES, listing->devices[i]) >= 0)
            cJSON_AddItemToArray(indices, cJSON_CreateNumber(i));
}

static void send_contexts(const struct listing *listing)
{
    cJSON *message = message_new("contexts");
    for (unsigned type = 0; type < DEVICE_TYPE_COUNT; type++)
        try_context(listing, type_bits[type],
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
        send_problem("dlopen", dlerror());
    } else if (dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && realpath(map->l_name, path)) {
        cJSON *message = message_new("library");
        json_add_clean_text(message, "path", path);
        parent_send(message);
    }
}

static void report(const char *library, bool contexts)
{
    cl_platform_id platforms[API_MAX_PLATFORMS];
    cl_uint count = 0;
    check("clGetPlatformIDs", api_list_platforms(platforms, &count));
    send_library(library);
    for (cl_uint i = 0; i < count; i++) {
        struct listing listing = {.platform = platforms[i]};
        parent_send(describe("platform", query_platform(listing.platform)));
        check("clGetDeviceIDs",
              api_list_every_device(listing.platform, listing.devices, &listing.count));
        send_devices(&listing);
        if (contexts)
            send_contexts(&listing);
    }
}

_Noreturn void probe_main(void)
{
    struct buffer input = {0};
    bool closed = false;
    cJSON *request = parent_receive(&input, -1, &closed);
    if (request) {
        report(json_text(request, "library"), cJSON_IsTrue(json_member(request, "contexts")));
        parent_send(message_new("done"));
    }
    parent_leave();
}
