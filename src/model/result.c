#include "model/result.h"

#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const result_status_names[] = {
    "ok",        "unsupported", "wrong_result", "build_failed", "out_of_memory", "device_busy",
    "timed_out", "crashed",     "driver_error", "interrupted",  "incomplete",    NULL};

const char *const blame_names[] = {"nobody", "host", "driver", "device", NULL};
const char *const speed_names[] = {"not_judged", "normal", "slow", NULL};

enum blame result_usual_blame(enum result_status status)
{
    switch (status) {
    case RESULT_WRONG:
    case RESULT_TIMED_OUT:
        return BLAME_DEVICE;
    case RESULT_BUILD_FAILED:
    case RESULT_CRASHED:
    case RESULT_DRIVER_ERROR:
        return BLAME_DRIVER;
    default:
        return BLAME_NOBODY;
    }
}

void result_init(struct result *result, enum result_status status, const char *message)
{
    *result = (struct result){
        .status = status,
        .blame = result_usual_blame(status),
        .value = NAN,
        .median_s = NAN,
        .min_s = NAN,
        .max_s = NAN,
        .samples = NAN,
        .build_s = NAN,
        .max_error = NAN,
        .tolerance = NAN,
        .baseline = NAN,
        .ceiling = NAN,
        .details = cJSON_CreateObject(),
        .message = message && *message ? text_clean(message, MESSAGE_SIZE) : NULL,
    };
}

struct result result_copy(const struct result *result)
{
    struct result copy = *result;
    copy.params = cJSON_Duplicate(result->params, true);
    copy.details = cJSON_Duplicate(result->details, true);
    copy.conditions = cJSON_Duplicate(result->conditions, true);
    copy.message = mem_strdup(result->message);
    return copy;
}

void result_free(struct result *result)
{
    cJSON_Delete(result->params);
    cJSON_Delete(result->details);
    cJSON_Delete(result->conditions);
    free(result->message);
    *result = (struct result){0};
}

const char *result_explain(const struct result *result)
{
    return result->message ? result->message : result_status_names[result->status];
}

/* The store hands objects over as raw text, since parsing them would take most of its time. */
static cJSON *copy_object(const cJSON *object)
{
    return cJSON_IsObject(object) || cJSON_IsRaw(object) ? cJSON_Duplicate(object, true)
                                                         : cJSON_CreateObject();
}

void result_to_json(const struct result *result, const char *unit, cJSON *object)
{
    bool ok = result->status == RESULT_OK;
    cJSON_AddItemToObject(object, "params", copy_object(result->params));
    json_add_text(object, "status", result_status_names[result->status]);
    json_add_text(object, "blame", result->blame ? blame_names[result->blame] : NULL);
    json_add_measure(object, "value", ok ? result->value : NAN);
    json_add_text(object, "unit", unit);
    json_add_measure(object, "baseline", result->baseline);
    json_add_measure(object, "ceiling", result->ceiling);
    cJSON_AddItemToObject(object, "slow",
                          result->speed == SPEED_NOT_JUDGED
                              ? cJSON_CreateNull()
                              : cJSON_CreateBool(result->speed == SPEED_SLOW));
    cJSON *seconds =
        ok ? cJSON_AddObjectToObject(object, "seconds") : cJSON_AddNullToObject(object, "seconds");
    if (ok) {
        json_add_measure(seconds, "median", result->median_s);
        json_add_measure(seconds, "min", result->min_s);
        json_add_measure(seconds, "max", result->max_s);
    }
    json_add_number(object, "samples", ok ? result->samples : NAN);
    json_add_text(object, "timer", !ok ? NULL : result->host_timer ? "host" : "device");
    json_add_measure(object, "build_seconds", result->build_s);
    json_add_measure(object, "max_error", result->max_error);
    json_add_measure(object, "tolerance", result->tolerance);
    cJSON_AddItemToObject(object, "details", copy_object(result->details));
    cJSON_AddItemToObject(object, "conditions",
                          result->conditions ? copy_object(result->conditions)
                                             : cJSON_CreateNull());
    json_add_text(object, "message", result->message);
}

void result_from_json(struct result *result, const cJSON *object)
{
    const cJSON *seconds = json_member(object, "seconds");
    int status = text_find(result_status_names, json_text(object, "status"));
    if (status < 0 || (status == RESULT_OK &&
                       !(json_number(object, "value") > 0 && json_number(seconds, "median") > 0))) {
        result_init(result, RESULT_DRIVER_ERROR,
                    "the engine reported a result that makes no sense");
        return;
    }
    result_init(result, (enum result_status)status, json_text(object, "message"));
    result->value = json_number(object, "value");
    result->median_s = json_number(seconds, "median");
    result->min_s = json_number(seconds, "min");
    result->max_s = json_number(seconds, "max");
    result->samples = json_number(object, "samples");
    result->host_timer = strcmp(json_text(object, "timer"), "host") == 0;
    result->build_s = json_number(object, "build_seconds");
    result->max_error = json_number(object, "max_error");
    result->tolerance = json_number(object, "tolerance");
    result->params = copy_object(json_member(object, "params"));
    cJSON_Delete(result->details);
    result->details = copy_object(json_member(object, "details"));
}

struct interim_figure interim_figure_make(const char *stage, double value, const char *unit)
{
    struct interim_figure figure = {.value = value};
    text_copy(figure.stage, sizeof figure.stage, stage);
    text_copy(figure.unit, sizeof figure.unit, unit);
    return figure;
}

void interim_figure_to_json(const struct interim_figure *figure, cJSON *object)
{
    json_add_text(object, "stage", figure->stage);
    json_add_measure(object, "value", figure->value > 0 ? figure->value : NAN);
    json_add_text(object, "unit", figure->unit);
}
