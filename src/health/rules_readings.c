/* What the cards' readings show by themselves. An unknown reading leaves a finding as it is. */
#include "health/rules.h"

#include "base/mem.h"
#include "base/text.h"
#include "health/symptom.h"

#include <math.h>
#include <string.h>

static const double loaded_utilization = 0.5;

/* The Xids that NVIDIA puts down to the card or its firmware. The others come from applications, or
 * announce what another rule sees, such as a remap. */
static const char *const hardware_xids[][2] = {
    {"48", "a double-bit memory error"},
    {"62", "a microcontroller has halted"},
    {"64", "bad memory could not be retired"},
    {"74", "an NVLink error"},
    {"79", "the card has fallen off the bus"},
    {"92", "a high rate of single-bit memory errors"},
    {"95", "an uncontained memory error"},
    {"119", "the firmware did not answer"},
    {"120", "a firmware error"},
    {"140", "an unrecovered memory error"},
};

static void clear_fault(const struct health_inputs *inputs, const struct sighting *at,
                        enum reason reason)
{
    if (!inputs->daemon_runs)
        reason_clear(at, reason, "");
}

/* Another card in the same slot has the same id, and none of the old one's past. */
static void notice_replacement(const struct sighting *at, const struct card *card)
{
    const char *identity = card->own.uuid[0] ? card->own.uuid : card->serial;
    const struct record *known = ledger_find(at->ledger, at->device_id, RECORD_CHECK_STATE, "");
    const char *old = known ? known->check_state.identity : "";
    if (!identity[0] || strcmp(old, identity) == 0)
        return;
    /* A serial number in place of a UUID is only a query that failed. */
    if (old[0] && strlen(old) != strlen(identity))
        return;
    for (enum record_kind kind = RECORD_FINDING; old[0] && kind <= RECORD_CHECK_STATE; kind++)
        LEDGER_EACH (record, at->ledger, at->device_id, kind)
            ledger_erase(at->ledger, record);
    text_copy(ledger_edit(at->ledger, at->device_id, RECORD_CHECK_STATE, "")->check_state.identity,
              ID_SIZE, identity);
}

static void judge_xids(const struct sighting *at, struct card *card)
{
    for (size_t i = 0; card->events.count && i < COUNT_OF(hardware_xids); i++) {
        const char *code = hardware_xids[i][0];
        double count = reading_get(&card->events, METRIC_XID_ERRORS, code);
        if (count > fmax(reading_get(&card->judged_events, METRIC_XID_ERRORS, code), 0))
            reason_raise(at, REASON_HARDWARE_XID, code, "Xid %s: %s", code, hardware_xids[i][1]);
    }
    reading_merge(&card->judged_events, &card->events);
}

static void judge_memory(const struct health_inputs *inputs, const struct sighting *at,
                         const struct reading *reading)
{
    double errors = reading_get(reading, METRIC_ECC_ERRORS, "uncorrectable");
    if (errors > 0)
        reason_raise(at, REASON_UNCORRECTABLE_ECC, "",
                     "%.0f uncorrectable memory error%s since the driver was loaded", errors,
                     errors > 1 ? "s" : "");
    else if (errors == 0)
        clear_fault(inputs, at, REASON_UNCORRECTABLE_ECC);

    double failed = reading_get(reading, METRIC_REMAP_FAILED, NULL);
    if (failed > 0)
        reason_raise(at, REASON_REMAP_FAILED, "", "a bad row of memory could not be remapped");
    else if (failed == 0)
        clear_fault(inputs, at, REASON_REMAP_FAILED);

    double pending = fmax(reading_get(reading, METRIC_REMAP_PENDING, NULL),
                          reading_get(reading, METRIC_RETIREMENT_PENDING, NULL));
    if (pending > 0)
        reason_raise(at, REASON_REMAP_PENDING, "", "bad memory stays in use until the next reset");
    else if (pending == 0)
        reason_clear(at, REASON_REMAP_PENDING, "");
}

static void judge_brakes(const struct sighting *at, const struct reading *reading)
{
    const char *throttling = symptom_throttling(reading);
    if (throttling)
        reason_raise(at, REASON_THROTTLED, "", "%s is holding the clock down", throttling);
    else if (symptom_shows_throttling(reading))
        reason_clear(at, REASON_THROTTLED, "");

    /* An idle link may narrow to save power. */
    struct buffer narrowing = {0};
    if (reading_get(reading, METRIC_UTILIZATION, NULL) >= loaded_utilization)
        symptom_add_link_width(&narrowing, reading);
    if (narrowing.length && !reason_find(at, REASON_LINK_NARROWED, ""))
        reason_raise(at, REASON_LINK_NARROWED, "", "%s", narrowing.data);
    else if (reading_get(reading, METRIC_PCIE_WIDTH, NULL) >=
             reading_get(reading, METRIC_PCIE_WIDTH_MAX, NULL))
        reason_clear(at, REASON_LINK_NARROWED, "");
    buffer_free(&narrowing);
}

static void judge_card(const struct health_inputs *inputs, const struct sighting *at,
                       struct card *card)
{
    if (card->state == CARD_UP) {
        notice_replacement(at, card);
        judge_memory(inputs, at, &card->reading);
        judge_brakes(at, &card->reading);
    }
    judge_xids(at, card);
    if (card->failure == CARD_FAILURE_LOST)
        reason_raise(at, REASON_CARD_LOST, "", "the card has left its driver or the bus");
    else if (card_up(card) > 0)
        clear_fault(inputs, at, REASON_CARD_LOST);
}

/* Those that OpenCL can run on, and that have not been lost since it listed them. */
static double count_gpus(const struct health_inputs *inputs)
{
    double count = 0;
    for (size_t i = 0; i < inputs->inventory->device_count; i++) {
        const struct device *device = inputs->inventory->devices[i];
        const struct card *card = cards_find(inputs->cards, device);
        count += device_is_runnable_gpu(device) && !(card && card->failure == CARD_FAILURE_LOST);
    }
    return count;
}

void rules_judge_readings(const struct health_inputs *inputs, int64_t wall_ms)
{
    bool named_loss = false;
    for (struct card *card = inputs->cards; card; card = card->next) {
        judge_card(inputs,
                   &(struct sighting){inputs->ledger, device_card(card->device)->id, "", wall_ms},
                   card);
        named_loss |= card->failure == CARD_FAILURE_LOST;
    }
    struct sighting machine = {inputs->ledger, "", "", wall_ms};
    if (inputs->nameless_loss && !named_loss)
        reason_raise(&machine, REASON_CARD_LOST, "",
                     "a card is lost, and does not say which it is");
    else if (inputs->cards && !inputs->nameless_loss)
        clear_fault(inputs, &machine, REASON_CARD_LOST);

    if (!inputs->listed)
        return;
    double found = inputs->expected_gpus > 0 ? count_gpus(inputs) : 0;
    if (found < inputs->expected_gpus)
        reason_raise(&machine, REASON_MISSING_GPUS, "",
                     "OpenCL can run on %.0f of the %.0f GPUs that are expected", found,
                     inputs->expected_gpus);
    else if (inputs->expected_gpus > 0 || inputs->is_daemon) /* a command may lack the setting */
        clear_fault(inputs, &machine, REASON_MISSING_GPUS);
}
