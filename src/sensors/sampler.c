#include "sensors/sampler.h"

#include "base/clock.h"
#include "base/mem.h"
#include "sensors/report.h"
#include "sensors/roster.h"

enum {
    WATCH_INTERVAL_MS = 20,
    GUARD_INTERVAL_MS = 50,
};

/* The cards that get one kind of look again and again. */
struct repeated_look {
    enum look_kind kind;
    int64_t interval_ms;
    int64_t due_ms;
    cJSON *keys; /* an object with a member for each card */
};

struct sampler {
    const struct source *source;
    void *state;
    struct roster *roster;
    int64_t interval_ms;
    int64_t round_due_ms;
    struct repeated_look watch;
    struct repeated_look guard;
};

static void take_look(const struct sampler *sampler, struct look look)
{
    struct round_summary summary = {0};
    double start_s = clock_now_s();
    look.now_ms = clock_now_ms();
    look.roster = sampler->roster;
    roster_refresh(look.roster, &look, &summary);
    sampler->source->sample(sampler->state, &look, &summary);
    summary.duration_s = clock_now_s() - start_s;
    if (look.kind == LOOK_ROUND)
        parent_send(protocol_encode_round(&summary));
}

static void switch_look(struct repeated_look *look, const cJSON *message)
{
    struct card_order order = protocol_decode_order(message);
    cJSON_DeleteItemFromObjectCaseSensitive(look->keys, order.key);
    if (order.on)
        cJSON_AddTrueToObject(look->keys, order.key);
}

static _Noreturn void refuse(const cJSON *message)
{
    struct error error;
    error_set(&error, "unknown_message", "the sampler did not expect a '%.40s' message",
              json_text(message, "type"));
    report_failure(&error);
}

static void on_second_start(void *context, const cJSON *message)
{
    (void)context;
    refuse(message);
}

static void on_look(void *context, const cJSON *message)
{
    struct card_order order = protocol_decode_order(message);
    take_look(context, (struct look){.kind = LOOK_FRESH,
                                     .key = order.key,
                                     .number = order.look,
                                     .is_thorough = order.on});
}

static void on_watch(void *context, const cJSON *message)
{
    struct sampler *sampler = context;
    switch_look(&sampler->watch, message);
}

static void on_guard(void *context, const cJSON *message)
{
    struct sampler *sampler = context;
    switch_look(&sampler->guard, message);
}

static message_handler *const order_handlers[SAMPLER_ORDER_COUNT] = {
    [SAMPLER_START] = on_second_start,
    [SAMPLER_LOOK] = on_look,
    [SAMPLER_WATCH] = on_watch,
    [SAMPLER_GUARD] = on_guard,
};

/* Takes the looks if they are due, and returns when they are due next. */
static int64_t repeat_look(const struct sampler *sampler, struct repeated_look *look)
{
    if (!look->keys->child)
        return INT64_MAX;
    if (clock_now_ms() >= look->due_ms) {
        look->due_ms = clock_now_ms() + look->interval_ms;
        for (const cJSON *key = look->keys->child; key; key = key->next)
            take_look(sampler, (struct look){.kind = look->kind, .key = key->string});
    }
    return look->due_ms;
}

static void stream(struct sampler *sampler, struct buffer *input)
{
    for (bool closed = false; !closed;) {
        if (clock_now_ms() >= sampler->round_due_ms) {
            sampler->round_due_ms = clock_now_ms() + sampler->interval_ms;
            take_look(sampler, (struct look){.kind = LOOK_ROUND});
        }
        int64_t watch_due_ms = repeat_look(sampler, &sampler->watch);
        int64_t guard_due_ms = repeat_look(sampler, &sampler->guard);
        int64_t due_ms = MIN(sampler->round_due_ms, MIN(watch_due_ms, guard_due_ms));
        int64_t wait_ms = due_ms - clock_now_ms();
        cJSON *message = parent_receive(input, (int)MAX(wait_ms, 0), &closed);
        if (message && !message_dispatch(sampler_order_names, order_handlers, sampler, message))
            refuse(message);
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
    struct sampler_options options;
    if (!protocol_decode_start(start, &options))
        refuse(start);
    struct sampler sampler = {
        .source = sources[options.source],
        .roster = roster_new(&options),
        .interval_ms = options.interval_ms,
        .watch = {.kind = LOOK_WATCH,
                  .interval_ms = WATCH_INTERVAL_MS,
                  .keys = cJSON_CreateObject()},
        .guard = {.kind = LOOK_GUARD,
                  .interval_ms = GUARD_INTERVAL_MS,
                  .keys = cJSON_CreateObject()},
    };
    struct error error;
    sampler.state = sampler.source->open(&options, &error);
    if (!sampler.state)
        report_failure(&error);
    stream(&sampler, &input);
    parent_leave();
}
