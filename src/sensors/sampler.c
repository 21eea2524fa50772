#include "sensors/sampler.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "sensors/source.h"

#include <string.h>

enum {
    WATCH_INTERVAL_MS = 20
};

struct sampler {
    const struct source *source;
    void *state;
    cJSON *watched; /* an object with a member for each key */
};

static void look(const struct sampler *sampler, enum look kind, const char *key, double check)
{
    struct error trouble = {0};
    double start_s = clock_now_s();
    sampler->source->sample(sampler->state, &(struct order){kind, key, check, clock_now_ms()},
                            &trouble);
    if (kind != LOOK_ROUND)
        return;
    cJSON *message = message_new("round");
    json_add_measure(message, "seconds", clock_now_s() - start_s);
    json_add_text(message, "trouble", trouble.message);
    cJSON_AddBoolToObject(message, "lost", trouble.code && strcmp(trouble.code, "lost") == 0);
    parent_send(message);
}

static void obey(struct sampler *sampler, const cJSON *message)
{
    const char *key = json_text(message, "key");
    if (message_is(message, "check")) {
        look(sampler, LOOK_CHECK, key, json_number(message, "check"));
        return;
    }
    cJSON_DeleteItemFromObjectCaseSensitive(sampler->watched, key);
    if (cJSON_IsTrue(json_member(message, "on")))
        cJSON_AddTrueToObject(sampler->watched, key);
}

static void stream(struct sampler *sampler, struct buffer *input, int64_t interval_ms)
{
    int64_t round_due_ms = 0;
    int64_t watch_due_ms = 0;
    for (bool closed = false; !closed;) {
        if (clock_now_ms() >= round_due_ms) {
            round_due_ms = clock_now_ms() + interval_ms;
            look(sampler, LOOK_ROUND, NULL, 0);
        }
        if (sampler->watched->child && clock_now_ms() >= watch_due_ms) {
            watch_due_ms = clock_now_ms() + WATCH_INTERVAL_MS;
            for (const cJSON *card = sampler->watched->child; card; card = card->next)
                look(sampler, LOOK_WATCH, card->string, 0);
        }
        int64_t due_ms = sampler->watched->child ? MIN(round_due_ms, watch_due_ms) : round_due_ms;
        int64_t wait_ms = due_ms - clock_now_ms();
        cJSON *message = parent_receive(input, (int)MAX(wait_ms, 0), &closed);
        if (message)
            obey(sampler, message);
        cJSON_Delete(message);
    }
}

_Noreturn void sampler_main(void)
{
    struct buffer input = {0};
    bool closed = false;
    cJSON *start = parent_receive(&input, -1, &closed);
    if (!start)
        parent_leave();
    struct source_options options = {json_text(start, "sysfs_root"), json_text(start, "proc_root"),
                                     cJSON_IsTrue(json_member(start, "processes")),
                                     cJSON_IsTrue(json_member(start, "log"))};
    bool nvml = text_find(source_names, json_text(start, "source")) == SOURCE_NVML;
    struct sampler sampler = {nvml ? &nvml_source : &sysfs_source, NULL, cJSON_CreateObject()};
    struct error error;
    sampler.state = sampler.source->open(&options, &error);
    if (!sampler.state)
        source_fail(&error);
    stream(&sampler, &input, (int64_t)json_count(start, "interval_ms"));
    parent_leave();
}
