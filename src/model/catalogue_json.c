#include "model/catalogue_json.h"

#include "model/params.h"

static void describe_params(cJSON *entry, const struct workload_info *workload)
{
    static const char *const kinds[] = {
        [PARAM_COUNT] = "integer", [PARAM_REAL] = "number",   [PARAM_DURATION] = "number",
        [PARAM_FLAG] = "boolean",  [PARAM_CHOICE] = "choice", [PARAM_SHAPE] = "shape",
        [PARAM_VARIANT] = "choice"};
    struct params defaults;
    params_init(&defaults, workload);
    cJSON *list = cJSON_AddArrayToObject(entry, "params");
    const struct param_spec *spec = NULL;
    for (size_t i = 0; (spec = workload_param(workload, i)); i++) {
        cJSON *param = json_append_object(list);
        json_add_text(param, "name", spec->name);
        json_add_text(param, "type", kinds[spec->kind]);
        json_add_text(param, "description", spec->help);
        cJSON_AddItemToObject(param, "default", params_value_to_json(&defaults, i));
        if (workload_choice(workload, spec, 0)) {
            cJSON *choices = cJSON_AddArrayToObject(param, "choices");
            const char *choice = NULL;
            for (size_t j = 0; (choice = workload_choice(workload, spec, j)); j++)
                cJSON_AddItemToArray(choices, cJSON_CreateString(choice));
        } else if (spec->kind != PARAM_FLAG) {
            json_add_number(param, "min", spec->min);
            json_add_number(param, "max", spec->max);
        }
    }
}

cJSON *catalogue_to_json(catalogue_entry *catalogue)
{
    cJSON *page = cJSON_CreateObject();
    cJSON *workloads = cJSON_AddArrayToObject(page, "workloads");
    cJSON *suites = cJSON_AddArrayToObject(page, "suites");
    for (; *catalogue; catalogue++) {
        const struct workload_info *info = *catalogue;
        cJSON *entry = json_append_object(info->members ? suites : workloads);
        json_add_text(entry, "name", info->name);
        json_add_text(entry, "description", info->summary);
        if (info->members) {
            cJSON *names = cJSON_AddArrayToObject(entry, "workloads");
            for (const struct suite_member *member = info->members; member->workload; member++)
                if (!json_has_text(names, member->workload))
                    cJSON_AddItemToArray(names, cJSON_CreateString(member->workload));
        } else {
            json_add_number(entry, "version", info->version);
            json_add_text(entry, "unit", info->unit);
        }
        describe_params(entry, info);
    }
    return page;
}
