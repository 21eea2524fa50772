#include "model/request.h"

#include "base/buffer.h"
#include "base/text.h"

#include <string.h>

enum key {
    KEY_WORKLOAD,
    KEY_DEVICE,
    KEY_PARAMS,
    KEY_FORCE,
    KEY_COUNT,
};
static const char *const key_names[] = {"workload", "device", "params", "force", NULL};

/* Sorts the members by key and checks their types. A null member counts as absent. */
static bool gather(const cJSON *object, const cJSON *members[KEY_COUNT], struct error *error)
{
    static const int types[] = {cJSON_String, cJSON_String, cJSON_Object, cJSON_True | cJSON_False};
    static const char *const type_names[] = {"a string", "a string", "an object", "true or false"};
    if (object && !cJSON_IsObject(object))
        return FAIL(error, "invalid_request",
                    "the body must be a JSON object, such as {\"workload\": \"pi\"}");
    bool seen[KEY_COUNT] = {0};
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, object) {
        char name[64];
        text_copy(name, sizeof name, item->string);
        int key = text_find(key_names, name);
        if (key < 0)
            return FAIL(error, "unknown_key",
                        "'%s' is unknown; a request takes workload, device, params and force",
                        name);
        if (seen[key])
            return FAIL(error, "duplicate_key", "%s is given twice", key_names[key]);
        seen[key] = true;
        if (!(item->type & (types[key] | cJSON_NULL)))
            return FAIL(error, "invalid_request", "%s must be %s", key_names[key], type_names[key]);
        members[key] = cJSON_IsNull(item) ? NULL : item;
    }
    return true;
}

static bool refuse_workload(catalogue_entry *catalogue, const char *name, struct error *error)
{
    struct buffer names = {0};
    for (; *catalogue; catalogue++)
        buffer_add_item(&names, ", ", (*catalogue)->name);
    error_set(error, "unknown_workload", "workload: '%s' is unknown; use one of %s", name,
              buffer_text(&names));
    buffer_free(&names);
    return false;
}

bool request_parse(struct request *request, catalogue_entry *catalogue, const cJSON *object,
                   struct error *error)
{
    const cJSON *members[KEY_COUNT] = {0};
    if (!gather(object, members, error))
        return false;
    char name[64];
    text_copy(name, sizeof name,
              members[KEY_WORKLOAD] ? members[KEY_WORKLOAD]->valuestring : "peak");
    const struct workload_info *workload = catalogue_find(catalogue, name);
    if (!workload)
        return refuse_workload(catalogue, name, error);
    text_copy(request->selector, sizeof request->selector,
              members[KEY_DEVICE] ? members[KEY_DEVICE]->valuestring : "default");
    request->force = cJSON_IsTrue(members[KEY_FORCE]);
    params_init(&request->params, workload);
    return params_parse(&request->params, members[KEY_PARAMS], error);
}

bool request_parse_text(struct request *request, catalogue_entry *catalogue, const char *text,
                        size_t length, struct error *error)
{
    const char *start = text_skip_bom(text);
    length -= (size_t)(start - text);
    if (strspn(start, " \t\r\n") == length)
        return request_parse(request, catalogue, NULL, error);
    cJSON *object = json_parse(start, length, error);
    bool valid = object && request_parse(request, catalogue, object, error);
    cJSON_Delete(object);
    return valid;
}
