/* bench.schedule: checks, and deep screens, of the cards that are due for one and idle. */
#include "service/service_state.h"

#include "base/mem.h"

#include <stdlib.h>

enum {
    LOOK_MS = 300,         /* for the sensors to answer */
    BUSY_RETRY_MS = 15000, /* for a card that is due, but in use */
};

enum duty {
    DUTY_NONE,
    DUTY_CHECK,
    DUTY_DEEP_SCREEN,
};

/* About a tenth of the interval, and never the same, so that a fleet's machines drift apart. */
static int64_t draw_delay_ms(double interval_s)
{
    return (int64_t)(interval_s * (50 + arc4random_uniform(100000) / 1000.0));
}

static enum duty find_duty(const struct service *service, const struct health_inputs *inputs,
                           const struct device *device)
{
    const struct settings *settings = service->view.settings;
    const struct subject *subject = subjects_find(inputs, device);
    if (!subject || !device->platform || !inventory_checks(inputs->inventory, device))
        return DUTY_NONE;
    const struct known_card *known = known_card_find(inputs->ledger, subject->holder);
    /* A time in the future means that the clock was set back. */
    int64_t interval_ms = (int64_t)(settings->schedule_s * 1000);
    bool deep_is_due = settings->deep_screen_s > 0 && device->type != DEVICE_CPU &&
                       known->tried_ms > known->deep_screened_ms;
    if (deep_is_due)
        return DUTY_DEEP_SCREEN;
    return llabs(inputs->wall_ms - known->tried_ms) >= interval_ms ? DUTY_CHECK : DUTY_NONE;
}

/* One that sleeps is not woken for this. */
static bool is_idle(const struct service *service, const struct device *device)
{
    const struct card *card = cards_find(service->monitor.cards, device);
    struct error why;
    return device->type == DEVICE_CPU ||
           (card && card->state == CARD_UP &&
            card->answered_check >= service->periodic_check.first_look &&
            guard_judge(&card->use_signs, &why) == CARD_USE_IDLE);
}

static struct request make_request(const struct service *service, enum duty duty)
{
    catalogue_entry *catalogue = service->view.catalogue;
    struct request request = request_for_check(catalogue, "idle", ORIGIN_SCHEDULE);
    if (duty == DUTY_DEEP_SCREEN) {
        struct error error;
        cJSON *params = cJSON_CreateObject();
        /* Half of the time heats the card, and half screens it. */
        json_add_number(params, "seconds", service->view.settings->deep_screen_s / 2);
        params_init(&request.params, catalogue_find(catalogue, "deep_screen"));
        params_parse(&request.params, params, &error);
        cJSON_Delete(params);
    }
    return request;
}

static void enqueue_due(struct service *service, const struct health_inputs *inputs, enum duty duty)
{
    const struct inventory *inventory = inputs->inventory;
    bool *marks = mem_alloc((inventory->device_count + 1) * sizeof *marks);
    for (size_t i = 0; i < inventory->device_count; i++)
        marks[i] = find_duty(service, inputs, inventory->devices[i]) == duty &&
                   is_idle(service, inventory->devices[i]);
    const struct device **devices = inventory_marked(inventory, marks);
    struct request request = make_request(service, duty);
    if (devices[0])
        jobs_enqueue(service, &request, devices);
    free(devices);
    free(marks);
}

void schedule_step(void *context)
{
    struct service *service = context;
    struct periodic_check *schedule = &service->periodic_check;
    struct health_inputs inputs = service_health_inputs(service);
    int64_t delay_ms = draw_delay_ms(service->view.settings->schedule_s);
    bool may_start = service->view.settled && !service->view.stopping &&
                     !service->view.paused_until_ms && !queue_has_work(&service->queue);
    uint64_t first_look = service->monitor.checks_asked + 1;
    bool is_due = !may_start && service->view.ready;
    for (size_t i = 0; may_start && i < inputs.inventory->device_count; i++) {
        const struct device *device = inputs.inventory->devices[i];
        const struct card *card = cards_find(inputs.cards, device);
        if (find_duty(service, &inputs, device) == DUTY_NONE)
            continue;
        is_due = true;
        if (!schedule->first_look && card && card->state == CARD_UP)
            monitor_check(&service->monitor, card);
    }
    if (is_due)
        delay_ms = MIN(delay_ms, BUSY_RETRY_MS);
    if (may_start && is_due && !schedule->first_look) {
        schedule->first_look = first_look;
        delay_ms = LOOK_MS;
    } else {
        if (may_start && is_due) {
            enqueue_due(service, &inputs, DUTY_CHECK);
            enqueue_due(service, &inputs, DUTY_DEEP_SCREEN);
        }
        schedule->first_look = 0;
    }
    loop_start_timer(service->view.loop, &schedule->timer, delay_ms);
}
