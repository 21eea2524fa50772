#include "http/card_choice.h"

#include "base/mem.h"
#include "health/subjects.h"

#include <stdlib.h>
#include <strings.h>

static void add_holder(cJSON *holders, const char *holder)
{
    if (!json_has_text(holders, holder))
        cJSON_AddItemToArray(holders, cJSON_CreateString(holder));
}

static bool add_present(const struct health_inputs *inputs, const char *item, cJSON *holders)
{
    const struct inventory *inventory = inputs->inventory;
    bool *marks = mem_alloc((inventory->device_count + 1) * sizeof *marks);
    bool is_found = inventory_mark_any(inventory, item, marks);
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct subject *subject =
            marks[i] ? subjects_find(inputs, inventory->devices[i]) : NULL;
        if (subject)
            add_holder(holders, subject->holder);
    }
    free(marks);
    return is_found;
}

static bool add_known(const struct ledger *ledger, const char *item, cJSON *holders)
{
    bool is_found = false;
    LEDGER_EACH (record, ledger, NULL, RECORD_CARD) {
        if (selector_names_card(item, &record->card)) {
            add_holder(holders, record->holder);
            is_found = true;
        }
    }
    return is_found;
}

bool card_choice_read(struct exchange *exchange, const char *selector, cJSON **holders)
{
    struct health_inputs inputs = service_health_inputs(exchange->site->service);
    cJSON *chosen = cJSON_CreateArray();
    bool is_all = !selector;
    bool is_in_path = selector == exchange->id;
    for (char item[NAME_SIZE]; selector && inventory_next_selector(&selector, item);) {
        if (strcasecmp(item, "all") == 0) {
            is_all = true;
        } else if (strcasecmp(item, "machine") == 0) {
            add_holder(chosen, "");
        } else if (!add_present(&inputs, item, chosen) && !add_known(inputs.ledger, item, chosen)) {
            reply_failure(exchange, is_in_path ? MHD_HTTP_NOT_FOUND : MHD_HTTP_BAD_REQUEST,
                          is_in_path ? "not_found" : "invalid_parameter",
                          "%sthere is no device '%.64s', and the history knows of none; use "
                          "an index, PCI address, UUID, serial or id",
                          is_in_path ? "" : "?device: ", item);
            cJSON_Delete(chosen);
            return false;
        }
    }
    if (is_all)
        cJSON_Delete(chosen);
    *holders = is_all ? NULL : chosen;
    return true;
}
