#include "model/probe_protocol.h"

#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

const char *const probe_report_names[] = {[PROBE_LIBRARY] = "library",
                                          [PROBE_PLATFORM] = "platform",
                                          [PROBE_DEVICE] = "device",
                                          [PROBE_CONTEXTS] = "contexts",
                                          [PROBE_FAILURE] = "problem",
                                          [PROBE_DONE] = "done",
                                          NULL};

cJSON *probe_order_encode(struct probe_order order)
{
    cJSON *message = message_new("list");
    json_add_clean_text(message, "library", order.library);
    cJSON_AddBoolToObject(message, "contexts", order.try_contexts);
    return message;
}

struct probe_order probe_order_decode(const cJSON *message)
{
    return (struct probe_order){.library = json_text(message, "library"),
                                .try_contexts = cJSON_IsTrue(json_member(message, "contexts"))};
}

cJSON *probe_library_encode(const char *path)
{
    cJSON *message = message_new(probe_report_names[PROBE_LIBRARY]);
    json_add_clean_text(message, "path", path);
    return message;
}

void probe_library_decode(const cJSON *message, char path[NAME_SIZE])
{
    json_copy_text(message, "path", path, NAME_SIZE);
}

static cJSON *encode_properties(enum probe_report report, struct properties properties)
{
    cJSON *message = message_new(probe_report_names[report]);
    json_add_text(message, "values", properties.values);
    json_add_text(message, "errors", properties.errors);
    free(properties.values);
    free(properties.errors);
    return message;
}

cJSON *probe_platform_encode(struct properties properties)
{
    return encode_properties(PROBE_PLATFORM, properties);
}

cJSON *probe_device_encode(struct properties properties, unsigned listed_as)
{
    cJSON *message = encode_properties(PROBE_DEVICE, properties);
    json_add_number(message, "listed_as", listed_as);
    return message;
}

/* Keeps a member that is the text of a JSON object, and returns it parsed. */
static cJSON *decode_object(const cJSON *message, const char *key, char **text)
{
    struct error error;
    const char *sent = json_text(message, key);
    cJSON *object = json_parse(sent, strlen(sent), &error);
    *text = mem_strdup(cJSON_IsObject(object) && sent[0] == '{' ? sent : "{}");
    return object;
}

cJSON *probe_properties_decode(const cJSON *message, struct properties *properties)
{
    cJSON_Delete(decode_object(message, "errors", &properties->errors));
    return decode_object(message, "values", &properties->values);
}

unsigned probe_listed_as_decode(const cJSON *message)
{
    return (unsigned)json_count(message, "listed_as");
}

cJSON *probe_failure_encode(struct probe_failure failure)
{
    cJSON *message = message_new(probe_report_names[PROBE_FAILURE]);
    json_add_text(message, "call", failure.call);
    json_add_clean_text(message, "error", failure.error);
    return message;
}

struct probe_failure probe_failure_decode(const cJSON *message)
{
    return (struct probe_failure){.call = json_text(message, "call"),
                                  .error = json_text(message, "error")};
}
