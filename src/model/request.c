#include "model/request.h"

#include "base/buffer.h"
#include "base/text.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const char *const origin_names[] = {"api", "command", "schedule", "diagnosis", NULL};

/* A check takes those from KEY_DEVICE on. */
enum key {
    KEY_WORKLOAD,
    KEY_PARAMS,
    KEY_FORCE,
    KEY_DEVICE,
    KEY_MAX_PARALLEL,
    KEY_TIMEOUT,
    KEY_STALL_TIMEOUT,
    KEY_COUNT,
};
static const struct request_key job_keys[KEY_COUNT + 1] = {
    [KEY_WORKLOAD] = {"workload", cJSON_String, "a string"},
    [KEY_PARAMS] = {"params", cJSON_Object, "an object"},
    [KEY_FORCE] = {"force", cJSON_True | cJSON_False, "true or false"},
    [KEY_DEVICE] = {"device", cJSON_String, "a string"},
    [KEY_MAX_PARALLEL] = {"max_parallel", cJSON_Number, "a number"},
    [KEY_TIMEOUT] = {"timeout_seconds", cJSON_Number, "a number"},
    [KEY_STALL_TIMEOUT] = {"stall_timeout_seconds", cJSON_Number, "a number"},
};

static bool refuse_key(const struct request_key *keys, const char *name, struct error *error)
{
    struct buffer names = {0};
    for (; keys->name; keys++)
        buffer_add_item(&names, ", ", keys->name);
    error_set(error, "unknown_key", "'%s' is unknown; this request takes %s", name,
              buffer_text(&names));
    buffer_free(&names);
    return false;
}

bool request_gather(const cJSON *object, const struct request_key *keys, const cJSON **members,
                    struct error *error)
{
    if (object && !cJSON_IsObject(object))
        return FAIL(error, "invalid_request",
                    "the body must be a JSON object, with a key such as %s", keys->name);
    unsigned seen = 0;
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, object) {
        char name[64];
        text_copy(name, sizeof name, item->string);
        size_t at = 0;
        while (keys[at].name && strcasecmp(keys[at].name, name) != 0)
            at++;
        if (!keys[at].name)
            return refuse_key(keys, name, error);
        if (seen >> at & 1)
            return FAIL(error, "duplicate_key", "%s is given twice", keys[at].name);
        seen |= 1U << at;
        if (!(item->type & (keys[at].types | cJSON_NULL)))
            return FAIL(error, "invalid_request", "%s must be %s", keys[at].name,
                        keys[at].type_name);
        members[at] = cJSON_IsNull(item) ? NULL : item;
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

static bool read_limit(const cJSON *const *members, enum key key, double least, double most,
                       double *limit, struct error *error)
{
    *limit = members[key] ? members[key]->valuedouble : 0;
    if (members[key] && !(*limit >= least && *limit <= most))
        return FAIL(error, "invalid_parameter", "%s must be from %g to %g", job_keys[key].name,
                    least, most);
    return true;
}

/* The members that a job and a check have in common. */
static bool read_placement(struct request *request, const cJSON *const *members,
                           struct error *error)
{
    if (members[KEY_DEVICE]) {
        const char *selector = members[KEY_DEVICE]->valuestring;
        if (strlen(selector) >= sizeof request->selector)
            return FAIL(error, "invalid_parameter", "device must be shorter than %d bytes",
                        SELECTOR_SIZE);
        text_copy(request->selector, sizeof request->selector, selector);
    }
    double parallel = 0;
    if (!read_limit(members, KEY_MAX_PARALLEL, 1, 128, &parallel, error))
        return false;
    if (parallel != floor(parallel))
        return FAIL(error, "invalid_parameter", "max_parallel must be a whole number");
    request->max_parallel = (unsigned)parallel;
    return read_limit(members, KEY_TIMEOUT, 0.1, 86400, &request->timeout_s, error) &&
           read_limit(members, KEY_STALL_TIMEOUT, 0.5, 3600, &request->stall_timeout_s, error);
}

bool request_parse(struct request *request, catalogue_entry *catalogue, const cJSON *object,
                   struct error *error)
{
    const cJSON *members[KEY_COUNT] = {0};
    if (!request_gather(object, job_keys, members, error))
        return false;
    char name[64];
    text_copy(name, sizeof name,
              members[KEY_WORKLOAD] ? members[KEY_WORKLOAD]->valuestring : "peak");
    const struct workload_info *workload = catalogue_find(catalogue, name);
    if (!workload)
        return refuse_workload(catalogue, name, error);
    *request = (struct request){
        .selector = "default", .force = cJSON_IsTrue(members[KEY_FORCE]), .origin = ORIGIN_API};
    params_init(&request->params, workload);
    return read_placement(request, members, error) &&
           params_parse(&request->params, members[KEY_PARAMS], error);
}

bool request_parse_check(struct request *request, catalogue_entry *catalogue, const char *text,
                         size_t length, struct error *error)
{
    *request = request_for_check(catalogue, "", ORIGIN_API);
    cJSON *object = NULL;
    const cJSON *members[KEY_COUNT] = {0};
    bool valid = request_read_body(text, length, &object, error) &&
                 request_gather(object, job_keys + KEY_DEVICE, members + KEY_DEVICE, error) &&
                 read_placement(request, members, error);
    if (valid && members[KEY_DEVICE] && !request->selector[0])
        valid = FAIL(error, "invalid_parameter", "device is empty; leave it out for every GPU");
    cJSON_Delete(object);
    return valid;
}

struct request request_for_check(catalogue_entry *catalogue, const char *selector,
                                 enum origin origin)
{
    while (!(*catalogue)->is_check)
        catalogue++;
    struct request request = {.origin = origin};
    params_init(&request.params, *catalogue);
    text_copy(request.selector, sizeof request.selector, selector);
    return request;
}

bool request_read_body(const char *text, size_t length, cJSON **object, struct error *error)
{
    const char *start = text_skip_bom(text);
    length -= (size_t)(start - text);
    bool blank = strspn(start, " \t\r\n") == length;
    *object = blank ? NULL : json_parse(start, length, error);
    return blank || *object;
}

bool request_parse_text(struct request *request, catalogue_entry *catalogue, const char *text,
                        size_t length, struct error *error)
{
    cJSON *object = NULL;
    bool valid = request_read_body(text, length, &object, error) &&
                 request_parse(request, catalogue, object, error);
    cJSON_Delete(object);
    return valid;
}
