/* What children say, taken by the whole service. In place of base/child.c, a child here is only its
 * callbacks. Each line of the input goes to the child that its first letter names: p for the probe,
 * s for the sampler, e for the engine. A line that is only the letter ends that child. */
#include "fuzz.h"

#include "app/config.h"
#include "base/mem.h"
#include "base/text.h"
#include "bench/catalogue.h"
#include "health/baseline.h"
#include "health/verdict.h"
#include "http/metrics.h"
#include "model/inventory_json.h"
#include "service/service_state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct child {
    const struct child_handlers *handlers;
    void *context;
    bool ending;
};

static const char roles[] = "pse";
static struct child children[3][8];

struct child *child_spawn(struct loop *loop, const char *role, char *const *variables,
                          const struct child_handlers *handlers, void *context, struct error *error)
{
    struct child *of_role = children[strchr(roles, role[0]) - roles];
    for (size_t i = 0; i < COUNT_OF(children[0]); i++) {
        if (!of_role[i].handlers) {
            of_role[i] = (struct child){handlers, context};
            return &of_role[i];
        }
    }
    error_set(error, "spawn_failed", "could not be started");
    return NULL;
}

void child_hand_over(struct child *child, const struct child_handlers *handlers, void *context)
{
    *child = (struct child){handlers, context};
}

// clang-format off
void child_send(struct child *child, cJSON *message) { expect_sound_json(message); }
void child_set_deadline(struct child *child, int64_t timeout_ms) {}
void child_clear_deadline(struct child *child) {}
void child_stop(struct child *child) { child->ending = true; }
void child_kill(struct child *child) { child->ending = true; }
bool child_is_ending(const struct child *child) { return child->ending; }
bool child_is_wedged(const struct child *child) { return false; }
int child_pid(const struct child *child) { return 1; }
void child_abandon(struct child *child) { child->handlers = NULL; }
// clang-format on

static void speak(const char *line, size_t length)
{
    const char *role = line[0] ? strchr(roles, line[0]) : NULL;
    struct child *child = role ? &children[role - roles][0] : NULL;
    if (!child || !child->handlers)
        return;
    struct buffer input = {0};
    buffer_append(&input, line + 1, length - 1);
    buffer_add(&input, "\n");
    cJSON *message = message_take(&input, &(struct error){0});
    const struct child_handlers *handlers = child->handlers;
    if (message && !child->ending) {
        handlers->on_message(child->context, message);
    } else {
        child->handlers = NULL;
        handlers->on_exit(child->context,
                          &(struct child_end){.asked = child->ending, .reason = "ended"});
    }
    cJSON_Delete(message);
    buffer_free(&input);
}

static int compare_series(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* One series that appears twice would have Prometheus drop it, or the whole scrape. */
static void expect_sound_metrics(char *text)
{
    assert(text_is_utf8(text));
    char **series = mem_alloc(strlen(text) * sizeof *series);
    size_t count = 0;
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (line[0] == '#')
            continue;
        char *space = strrchr(line, ' ');
        assert(space && text_to_number(space, &(double){0}));
        *space = '\0';
        series[count++] = line;
    }
    qsort(series, count, sizeof *series, compare_series);
    for (size_t i = 1; i < count; i++) {
        if (strcmp(series[i - 1], series[i]) == 0) {
            fprintf(stderr, "twice: %s\n", series[i]);
            abort();
        }
    }
    free(series);
    free(text);
}

static void expect_sound_pages(struct service *service, const struct job *job)
{
    cJSON *tree =
        job ? job_to_json(job, (struct result_choice){RESULTS_ALL}) : cJSON_CreateObject();
    struct health_inputs inputs = service_health_inputs(service);
    struct verdict verdict = verdict_reach(&inputs, (struct verdict_scope){0});
    cJSON_AddItemToObject(tree, "health", verdict_to_json(&verdict, false));
    verdict_free(&verdict);
    cJSON_AddItemToObject(tree, "baselines",
                          baselines_to_json(&inputs, catalogue, (struct baseline_filter){0}));
    inventory_add_platforms_json(&service->inventory, tree, true);
    inventory_add_devices_json(&service->inventory, tree, true);
    inventory_add_problems_json(&service->inventory, tree);
    cards_add_json(service->monitor.cards, tree);
    for (const struct card *card = service->monitor.cards; card; card = card->next)
        cJSON_AddItemToObject(tree, "rows", recent_readings_to_json(&card->recent, 0));
    expect_sound_json(tree);
    expect_sound_metrics(metrics_render(service, 1));
}

void fuzz_child(char *text, size_t length)
{
    static struct loop *loop;
    static struct settings settings;
    if (!loop) {
        setenv("OCL_ICD_VENDORS", "libnone.so", 1);
        unsetenv("OCL_ICD_FILENAMES");
        loop = loop_new();
        config_defaults(&settings);
        config_set(&settings, "sensors.sysfs_root", fuzz_directory, &(struct error){0});
        config_set(&settings, "sensors.kernel_log", "", &(struct error){0});
        config_choose_state_dir(&settings, fuzz_directory, &(struct error){0});
        settings.dcgm_names = true;
    }
    struct service *service = service_start(loop, &settings, catalogue);
    monitor_want(&service->monitor, SOURCE_NVML);
    char job_id[JOB_ID_SIZE] = "";
    for (char *line = text, *end = NULL; line < text + length; line = end + 1) {
        end = memchr(line, '\n', (size_t)(text + length - line));
        end = end ? end : text + length;
        loop_sleep(loop, 0);
        if (end > line)
            speak(line, (size_t)(end - line));
        struct request request = request_for_check(catalogue, "all", ORIGIN_COMMAND);
        if (!job_id[0] && service->view.ready)
            service_submit(service, &request, job_id, &(struct error){0});
    }
    loop_sleep(loop, 0);
    expect_sound_pages(service, service_find_job(service, job_id));
    service_free(service);
}
