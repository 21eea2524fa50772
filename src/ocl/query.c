#include "ocl/query.h"

#include "base/mem.h"
#include "base/text.h"
#include "ocl/property.h"

#include <stdlib.h>

enum {
    MAX_PROPERTY_BYTES = 64 * 1024
};

struct subject {
    cl_platform_id platform; /* one of the two */
    cl_device_id device;
    const char *version_key;
    const char *extensions_key;
};

static cl_int ask(const struct subject *subject, cl_uint id, size_t size, void *out, size_t *needed)
{
    return subject->device ? clGetDeviceInfo(subject->device, id, size, out, needed)
                           : clGetPlatformInfo(subject->platform, id, size, out, needed);
}

static cJSON *read_property(const struct subject *subject, const struct property *property,
                            char error[API_ERROR_SIZE])
{
    size_t size = 0;
    cl_int code = ask(subject, property->id, 0, NULL, &size);
    cJSON *value = NULL;
    if (code == CL_SUCCESS && size <= MAX_PROPERTY_BYTES) {
        unsigned char *bytes = mem_alloc(size + 1);
        if (size)
            code = ask(subject, property->id, size, bytes, NULL);
        if (code == CL_SUCCESS)
            value = property->read(&(struct raw_value){bytes, size, property->names});
        free(bytes);
    }
    if (code != CL_SUCCESS)
        api_error_text(code, error);
    else if (!value)
        text_format(error, API_ERROR_SIZE, "unexpected size of %zu bytes", size);
    return value;
}

/* 12 for "OpenCL 1.2 ...". A driver that does not say is taken for 1.0. */
static unsigned parse_version(const char *text)
{
    if (!text_starts_with(text, "OpenCL "))
        return 10;
    return (unsigned)(MIN(MAX(strtod(text + 7, NULL), 1), 9) * 10 + 0.5);
}

static struct properties query(const struct subject *subject, const struct property *table)
{
    cJSON *values = cJSON_CreateObject();
    cJSON *errors = cJSON_CreateObject();
    for (const struct property *property = table; property->name; property++) {
        unsigned version = parse_version(json_text(values, subject->version_key));
        const char *extensions = json_text(values, subject->extensions_key);
        if (!(property->since && version >= property->since) &&
            !(property->extension && text_has_word(extensions, property->extension)))
            continue;
        char error[API_ERROR_SIZE] = "";
        /* Where a driver says that it has no LUID, it answers with whatever was on its stack. */
        bool junk = property->id == CL_DEVICE_LUID_KHR &&
                    cJSON_IsFalse(json_member(values, "CL_DEVICE_LUID_VALID_KHR"));
        cJSON *value = junk ? cJSON_CreateNull() : read_property(subject, property, error);
        if (value)
            cJSON_AddItemToObject(values, property->name, value);
        else
            json_add_text(errors, property->name, error);
    }
    return (struct properties){json_print(values), json_print(errors)};
}

struct properties query_platform(cl_platform_id platform)
{
    return query(&(struct subject){platform, NULL, "CL_PLATFORM_VERSION", "CL_PLATFORM_EXTENSIONS"},
                 platform_properties);
}

struct properties query_device(cl_device_id device)
{
    return query(&(struct subject){NULL, device, "CL_DEVICE_VERSION", "CL_DEVICE_EXTENSIONS"},
                 device_properties);
}
