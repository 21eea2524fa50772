#include "model/params.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "base/text.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int position(const struct params *params, const char *name)
{
    const struct param_spec *spec = NULL;
    for (int i = 0; (spec = workload_param(params->workload, (size_t)i)); i++)
        if (strcasecmp(spec->name, name) == 0)
            return i;
    return -1;
}

/* Missing trailing extents are 1, so that 1000 and 64x1024 are shapes too. */
static bool parse_shape(const char *text, struct param_value *value)
{
    value->number = 1;
    for (size_t i = 0; i < SHAPE_RANK; i++) {
        char part[32] = "1";
        if (text) {
            size_t length = strcspn(text, "xX");
            text_format(part, sizeof part, "%.*s", (int)length, text);
            text = text[length] ? text + length + 1 : NULL;
        }
        double extent = 0;
        if (!text_to_number(part, &extent) || extent < 1 || extent > 0x1p53 ||
            extent != floor(extent))
            return false;
        value->shape[i] = (uint64_t)extent;
        value->number *= extent;
    }
    return !text;
}

static bool parse_text(const struct workload_info *workload, const struct param_spec *spec,
                       const char *text, struct param_value *value)
{
    bool flag = false;
    const char *choice = NULL;
    switch (spec->kind) {
    case PARAM_FLAG:
        if (!text_to_flag(text, &flag))
            return false;
        value->number = flag;
        return true;
    case PARAM_CHOICE:
    case PARAM_VARIANT:
        for (size_t i = 0; (choice = workload_choice(workload, spec, i)); i++) {
            value->number = (double)i;
            if (strcasecmp(choice, text) == 0)
                return true;
        }
        return false;
    case PARAM_SHAPE:
        if (!parse_shape(text, value))
            return false;
        break;
    case PARAM_DURATION:
        if (!text_to_seconds(text, &value->number))
            return false;
        break;
    default:
        if (!text_to_number(text, &value->number) ||
            (spec->kind == PARAM_COUNT && value->number != floor(value->number)))
            return false;
    }
    return value->number >= spec->min && value->number <= spec->max;
}

static bool refuse_value(const struct workload_info *workload, const struct param_spec *spec,
                         const char *text, struct error *error)
{
    struct buffer allowed = {0};
    const char *choice = NULL;
    for (size_t i = 0; (choice = workload_choice(workload, spec, i)); i++)
        buffer_printf(&allowed, "%s%s", i ? ", " : "one of ", choice);
    if (spec->kind == PARAM_FLAG)
        buffer_add(&allowed, "true or false");
    else if (spec->kind == PARAM_SHAPE)
        buffer_printf(&allowed,
                      "one to four whole numbers above 0, such as 64x64x112x112, whose product is "
                      "at most %.15g",
                      spec->max);
    else if (spec->kind == PARAM_DURATION)
        buffer_printf(&allowed, "a number from %.15g to %.15g, or a duration such as 10m",
                      spec->min, spec->max);
    else if (!allowed.length)
        buffer_printf(&allowed, "a %snumber from %.15g to %.15g",
                      spec->kind == PARAM_COUNT ? "whole " : "", spec->min, spec->max);
    error_set(error, "invalid_parameter", "params.%s must be %s, not '%.60s'", spec->name,
              allowed.data, text);
    buffer_free(&allowed);
    return false;
}

static bool refuse_name(const struct workload_info *workload, const char *name, struct error *error)
{
    struct buffer names = {0};
    const struct param_spec *spec = NULL;
    for (size_t i = 0; (spec = workload_param(workload, i)); i++)
        buffer_add_item(&names, ", ", spec->name);
    error_set(error, "unknown_parameter", "params.%.60s is unknown; %s takes %s", name,
              workload->name, buffer_text(&names));
    buffer_free(&names);
    return false;
}

void params_init(struct params *params, const struct workload_info *workload)
{
    *params = (struct params){.workload = workload};
    const struct param_spec *spec = NULL;
    for (size_t i = 0; (spec = workload_param(workload, i)); i++) {
        assert(i < MAX_PARAMS);
        params->values[i].known =
            spec->fallback && parse_text(workload, spec, spec->fallback, &params->values[i]);
    }
}

/* A value as the text that a user would type, which the caller frees. */
static char *value_text(const cJSON *item)
{
    if (cJSON_IsString(item))
        return text_clean(item->valuestring, strlen(item->valuestring));
    return cJSON_IsNumber(item) && isinf(item->valuedouble) ? mem_strdup("infinity")
                                                            : cJSON_PrintUnformatted(item);
}

bool params_parse(struct params *params, const cJSON *object, struct error *error)
{
    bool seen[MAX_PARAMS] = {0};
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, object) {
        char name[64];
        text_copy(name, sizeof name, item->string);
        int index = position(params, name);
        if (index < 0)
            return refuse_name(params->workload, name, error);
        if (seen[index])
            return FAIL(error, "duplicate_key", "params.%s is given twice", name);
        seen[index] = true;
        if (cJSON_IsNull(item))
            continue;
        const struct param_spec *spec = workload_param(params->workload, (size_t)index);
        struct param_value value = {.given = true, .known = true};
        char *text = value_text(item);
        bool valid = parse_text(params->workload, spec, text, &value) ||
                     refuse_value(params->workload, spec, text, error);
        free(text);
        if (!valid)
            return false;
        params->values[index] = value;
    }
    return params_validate(params, error);
}

bool params_validate(const struct params *params, struct error *error)
{
    return !params->workload->validate || params->workload->validate(params, error);
}

void params_inherit(struct params *params, const struct params *from)
{
    const struct param_spec *spec = NULL;
    for (size_t i = 0; (spec = workload_param(params->workload, i)); i++) {
        int index = position(from, spec->name);
        if (index >= 0 && from->values[index].given &&
            workload_param(from->workload, (size_t)index) == spec)
            params->values[i] = from->values[index];
    }
}

const struct param_value *params_find(const struct params *params, const char *name)
{
    int index = position(params, name);
    return index < 0 ? NULL : &params->values[index];
}

static size_t own_position(const struct params *params, const char *name)
{
    int index = position(params, name);
    assert(index >= 0);
    return (size_t)index;
}

double params_number(const struct params *params, const char *name)
{
    return params->values[own_position(params, name)].number;
}

uint64_t params_count(const struct params *params, const char *name)
{
    return (uint64_t)params_number(params, name);
}

double params_choose(struct params *params, const char *name, double value)
{
    struct param_value *held = &params->values[own_position(params, name)];
    if (!held->known)
        *held = (struct param_value){.known = true, .number = value};
    return held->number;
}

const uint64_t *params_choose_shape(struct params *params, const char *name, const uint64_t *shape)
{
    struct param_value *held = &params->values[own_position(params, name)];
    if (!held->known) {
        memcpy(held->shape, shape, sizeof held->shape);
        held->number = (double)(shape[0] * shape[1] * shape[2] * shape[3]);
        held->known = true;
    }
    return held->shape;
}

cJSON *params_value_to_json(const struct params *params, size_t index)
{
    const struct param_spec *spec = workload_param(params->workload, index);
    const struct param_value *value = &params->values[index];
    const uint64_t *shape = value->shape;
    char text[96];
    if (!value->known)
        return cJSON_CreateNull();
    switch (spec->kind) {
    case PARAM_FLAG:
        return cJSON_CreateBool(value->number != 0);
    case PARAM_CHOICE:
    case PARAM_VARIANT:
        return cJSON_CreateString(workload_choice(params->workload, spec, (size_t)value->number));
    case PARAM_SHAPE:
        text_format(text, sizeof text, "%" PRIu64 "x%" PRIu64 "x%" PRIu64 "x%" PRIu64, shape[0],
                    shape[1], shape[2], shape[3]);
        return cJSON_CreateString(text);
    default:
        return cJSON_CreateNumber(value->number);
    }
}

cJSON *params_to_json(const struct params *params, bool given_only)
{
    cJSON *object = cJSON_CreateObject();
    const struct param_spec *spec = NULL;
    for (size_t i = 0; (spec = workload_param(params->workload, i)); i++)
        if (given_only ? params->values[i].given : params->values[i].known)
            cJSON_AddItemToObject(object, spec->name, params_value_to_json(params, i));
    return object;
}

cJSON *params_changed_to_json(const struct params *params)
{
    struct params changed = *params;
    struct params defaults;
    params_init(&defaults, params->workload);
    const struct param_spec *spec = NULL;
    for (size_t i = 0; (spec = workload_param(params->workload, i)); i++) {
        const struct param_value *value = &params->values[i];
        const struct param_value *usual = &defaults.values[i];
        if (spec == &param_seed || (usual->known && usual->number == value->number &&
                                    memcmp(usual->shape, value->shape, sizeof value->shape) == 0))
            changed.values[i].given = false;
    }
    return params_to_json(&changed, true);
}

void params_label(const struct params *params, char label[LABEL_TEXT_SIZE])
{
    struct buffer text = {0};
    buffer_add(&text, params->workload->name);
    cJSON *changed = params_changed_to_json(params);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, changed) {
        char *value = value_text(item);
        buffer_printf(&text, " %s=%s", item->string, value);
        free(value);
    }
    cJSON_Delete(changed);
    text_copy(label, LABEL_TEXT_SIZE, text.data);
    buffer_free(&text);
}

bool params_are_default(const struct params *params)
{
    cJSON *changed = params_changed_to_json(params);
    cJSON_DeleteItemFromObject(changed, param_seconds.name);
    bool none = !changed->child;
    cJSON_Delete(changed);
    return none;
}
