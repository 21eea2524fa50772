/* The cards, as /sensors shows them. */
#include "model/card.h"

#include <math.h>

static cJSON *card_to_json(const struct card *card)
{
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "device", device_card(card->device)->id);
    json_add_text(entry, "source", card->source_name);
    json_add_text(entry, "state", card_state_names[card->state]);
    json_add_text(entry, "failure",
                  card->failure == CARD_FAILURE_NONE ? NULL : card_failure_names[card->failure]);
    cJSON_AddItemToObject(entry, "up",
                          isnan(card_up(card)) ? cJSON_CreateNull()
                                               : cJSON_CreateBool(card_up(card) > 0));
    json_add_time(entry, "time", (double)card->taken_wall_ms);
    json_add_text(entry, "unique_id", card->unique_id);
    json_add_text(entry, "serial", card->serial);
    json_add_text(entry, "part_number", card->part_number);
    json_add_text(entry, "firmware", card->firmware);
    json_add_text(entry, "inforom_version", card->inforom_version);
    json_add_text(entry, "gsp_firmware", card->gsp_firmware);
    json_add_text(entry, "partition_mode", card->partition_mode);
    reading_to_json(&card->reading, entry, true);
    struct process_list processes = {
        .known = card->has_processes, .items = card->processes, .count = card->process_count};
    cJSON_AddItemToObject(entry, "processes", process_list_to_json(&processes));
    tenancy_list_add_json(&card->tenancies, entry);
    cJSON_AddItemToObject(entry, "mig_instances", mig_list_to_json(&card->mig_instances));
    return entry;
}

void cards_add_json(const struct card *cards, cJSON *page)
{
    cJSON *list = cJSON_AddArrayToObject(page, "sensors");
    for (; cards; cards = cards->next)
        cJSON_AddItemToArray(list, card_to_json(cards));
}
