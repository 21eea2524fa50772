#include "service/periodic_check.h"

#include "base/mem.h"

#include <math.h>
#include <stdlib.h>

int64_t periodic_check_delay_ms(double interval_s)
{
    return (int64_t)(interval_s * (50 + arc4random_uniform(100000) / 1000.0));
}

/* By its last round. The guard takes a closer look before each run. */
static bool seems_idle(const struct health_inputs *inputs, const struct device *device)
{
    const struct card *card = cards_find(inputs->cards, device);
    if (device->type == DEVICE_CPU)
        return true;
    if (!card || card->state != CARD_UP) /* one that sleeps is not woken for this */
        return false;
    struct use_signs signs = use_signs_read(&card->reading, NULL, false);
    return guard_judge(&signs, &(struct error){0}) != CARD_USE_BUSY;
}

const struct device **periodic_check_due_devices(const struct health_inputs *inputs,
                                                 double interval_s, int64_t wall_ms)
{
    const struct inventory *inventory = inputs->inventory;
    const struct device **due = mem_alloc((inventory->device_count + 1) * sizeof(struct device *));
    size_t count = 0;
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *device = inventory->devices[i];
        const struct record *record =
            ledger_find(inputs->ledger, device->id, RECORD_CHECK_STATE, "");
        /* A time in the future means that the clock was set back. */
        bool recent =
            record && fabs((double)wall_ms - record->check_state.tried_ms) < interval_s * 1000;
        if (device->platform && inventory_checks(inventory, device) && !recent &&
            seems_idle(inputs, device))
            due[count++] = device;
    }
    if (count)
        return due;
    free(due);
    return NULL;
}
