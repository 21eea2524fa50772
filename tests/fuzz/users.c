/* What users type. */
#include "fuzz.h"

#include "app/config.h"
#include "base/text.h"
#include "bench/catalogue.h"
#include "http/access.h"
#include "http/listener.h"
#include "model/inventory.h"
#include "model/snapshot.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What was accepted reaches the engine as JSON, and must mean the same there. */
static void expect_round_trip(const struct params *params)
{
    struct params again;
    char labels[2][LABEL_TEXT_SIZE];
    char *text = json_print(params_to_json(params, true));
    cJSON *sent = cJSON_Parse(text);
    params_init(&again, params->workload);
    bool valid = params_parse(&again, sent, &(struct error){0});
    params_label(params, labels[0]);
    params_label(&again, labels[1]);
    assert(valid && strcmp(labels[0], labels[1]) == 0 && strlen(labels[0]) < LABEL_TEXT_SIZE - 1);
    cJSON_Delete(sent);
    free(text);
}

void fuzz_request(char *text, size_t length)
{
    struct error error;
    struct request request;
    /* The same bytes as headers: with no token, only a loopback name may pass. */
    struct access open = {0};
    if (access_allows(&open, &(struct caller){.from_loopback = true, .host = text}, PRIVILEGE_RUN,
                      &error))
        assert(strcasestr(text, "localhost") || strstr(text, "127.") || strstr(text, "[::1]"));
    struct access closed = {.token = "0123456789abcdef"};
    if (access_allows(&closed, &(struct caller){.authorization = text}, PRIVILEGE_RUN, &error))
        assert(strstr(text, closed.token));

    if (!request_parse_text(&request, catalogue, text, length, &error)) {
        expect_sound_error(&error);
        return;
    }
    struct job *job =
        job_new(&request, catalogue, (const struct device *[]){&(struct device){"d"}, NULL}, 1);
    expect_round_trip(&job->runs[0].params);
    job_cut_off(job, JOB_CANCELLED, "fuzz", 3);
    expect_sound_json(job_to_json(job, (struct result_choice){RESULTS_ALL}));
    job_free(job);
}

void fuzz_selector(char *text, size_t length)
{
    struct platform platform = {.name = "Fake"};
    struct device devices[] = {
        {.platform = &platform, .pci_address = "0000:01:00.0", .next = &devices[1]},
        {.platform = &platform, .type = DEVICE_CPU, .next = &devices[2]},
        {.platform = &platform, .pci_address = "0000:01:00.0", .next = &devices[3]},
        {.pci_address = "0000:02:00.0"}};
    struct inventory inventory = {0};
    inventory_add(&inventory, &platform, devices);
    inventory_finish(&inventory, text);
    struct error error;
    const struct device **chosen = inventory_select(&inventory, text, &error);
    if (!chosen)
        expect_sound_error(&error);
    for (size_t i = 0; chosen && (!i || chosen[i]); i++)
        assert(chosen[i] && chosen[i]->platform);
    free(chosen);
    inventory_clear(&inventory);
}

void fuzz_shape(char *text, size_t length)
{
    struct params params;
    struct error error;
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "shape", text);
    params_init(&params, catalogue_find(catalogue, "relu"));
    if (params_parse(&params, object, &error)) {
        const struct param_value *value = params_find(&params, "shape");
        double product = 1;
        for (size_t i = 0; i < SHAPE_RANK; i++)
            product *= (double)value->shape[i];
        assert(product == value->number && product >= 1 && product <= 0x1p36);
        expect_round_trip(&params);
    } else {
        expect_sound_error(&error);
    }
    cJSON_Delete(object);
}

void fuzz_duration(char *text, size_t length)
{
    double seconds = 0;
    double number = 0;
    bool is_duration = text_to_seconds(text, &seconds);
    assert(!is_duration || isfinite(seconds));
    assert(!text_to_number(text, &number) || (is_duration && number == seconds));
}

void fuzz_config(char *text, size_t length)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/conf", fuzz_directory);
    fuzz_write_file("conf", text, length);
    struct settings settings;
    struct error error;
    config_defaults(&settings);
    if (!config_read(&settings, path, &error))
        expect_sound_error(&error);
    struct addrinfo *address = listener_parse(settings.listen);
    assert(address && settings.queue_size >= 1 && settings.sensor_interval_s > 0);
    assert(settings.schedule_s == 0 || settings.schedule_s >= 1);
    freeaddrinfo(address);
    config_free(&settings);
}
