#include "model/engine_protocol.h"

const char *const engine_order_names[] = {[ENGINE_RUN] = "run", [ENGINE_CANCEL] = "cancel", NULL};
const char *const engine_report_names[] = {
    [ENGINE_PROGRESS] = "progress", [ENGINE_RESULT] = "result", NULL};

cJSON *engine_run_encode(const struct engine_run *run, const struct device *device)
{
    cJSON *message = message_new(engine_order_names[ENGINE_RUN]);
    cJSON *location = cJSON_AddObjectToObject(message, "device");
    json_add_number(location, "platform", device->platform->index);
    json_add_number(location, "index", device->index);
    json_add_text(location, "name", device->name);
    json_add_text(location, "pci_address", device->listed_pci_address);
    json_add_text(location, "uuid", device->uuid);
    json_add_text(message, "workload", run->params.workload->name);
    cJSON_AddItemToObject(message, "params", params_to_json(&run->params, true));
    json_add_number(message, "seed", params_number(&run->params, "seed"));
    json_add_number(message, "free_bytes", (double)run->free_bytes);
    cJSON_AddBoolToObject(message, "on_cpu", run->on_cpu);
    cJSON_AddBoolToObject(message, "in_background", run->in_background);
    return message;
}

const cJSON *engine_run_decode(const cJSON *message, catalogue_entry *catalogue,
                               struct engine_run *run)
{
    *run = (struct engine_run){
        .free_bytes = json_count(message, "free_bytes"),
        .on_cpu = cJSON_IsTrue(json_member(message, "on_cpu")),
        .in_background = cJSON_IsTrue(json_member(message, "in_background")),
    };
    /* The owner is this same binary, and has validated all of this. */
    struct error error;
    params_init(&run->params, catalogue_find(catalogue, json_text(message, "workload")));
    params_parse(&run->params, json_member(message, "params"), &error);
    params_choose(&run->params, "seed", json_number(message, "seed"));
    return json_member(message, "device");
}

cJSON *engine_progress_encode(struct engine_progress progress)
{
    cJSON *message = message_new(engine_report_names[ENGINE_PROGRESS]);
    json_add_measure(message, "fraction", progress.fraction);
    cJSON_AddBoolToObject(message, "loaded", progress.loaded);
    interim_figure_to_json(&progress.figure, message);
    return message;
}

struct engine_progress engine_progress_decode(const cJSON *message)
{
    return (struct engine_progress){.fraction = json_number(message, "fraction"),
                                    .loaded = cJSON_IsTrue(json_member(message, "loaded")),
                                    .figure = interim_figure_make(json_text(message, "stage"),
                                                                  json_number(message, "value"),
                                                                  json_text(message, "unit"))};
}

cJSON *engine_result_encode(const struct result *result)
{
    cJSON *message = message_new(engine_report_names[ENGINE_RESULT]);
    result_to_json(result, NULL, message);
    cJSON_AddBoolToObject(message, "starved", result->starved);
    return message;
}

struct result engine_result_decode(const cJSON *message)
{
    struct result result;
    result_from_json(&result, message);
    result.starved = cJSON_IsTrue(json_member(message, "starved"));
    return result;
}
