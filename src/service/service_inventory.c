/* The inventory: building it from what the drivers and sensors show, and asking them again. */
#include "service/service_state.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "base/text.h"
#include "health/binding.h"

#include <string.h>

enum {
    FIRST_RETRY_MS = 500,
    LONGEST_EARLY_RETRY_MS = 15000,
    EARLY_RETRIES = 60, /* a fabric manager can take minutes to become ready */
    LATE_RETRY_MS = 10 * 60 * 1000,
};

/* With a driver in one of these states, a GPU may be there unseen. */
static void find_hiding_problem(struct service *service)
{
    static const char *const codes[] = {"driver_crashed", "driver_timed_out", "sensors_failed",
                                        "wedged", NULL};
    const struct problems *problems = &service->inventory.problems;
    service->hidden_text[0] = '\0';
    for (size_t i = 0; i < problems->count && !service->hidden_text[0]; i++)
        if (text_find(codes, problems->items[i].code) >= 0)
            text_format(service->hidden_text, sizeof service->hidden_text,
                        "no GPU is listed, but %s", problems->items[i].message);
}

static bool has_history(const struct service *service)
{
    return service->sync.state != SYNC_STARTING;
}

static bool have_all_answered(const struct service *service)
{
    return probes_settled(&service->probes) && monitor_settled(&service->monitor) &&
           (has_history(service) || service->view.settings->owner_kind == OWNER_INVENTORY);
}

/* It changes with anything about the cards that could change what a driver lists. */
static uint64_t sign_cards(const struct card *cards)
{
    struct buffer text = {0};
    for (const struct card *card = cards; card; card = card->next)
        buffer_printf(&text, "%s %s %s %s %d;", card->key, card->unique_id,
                      card->own.driver_version, card->partition_mode,
                      card->failure == CARD_FAILURE_LOST);
    uint64_t signature = text_hash(buffer_text(&text), text.length);
    buffer_free(&text);
    return signature;
}

static bool is_vacated(const struct monitor *monitor, const char *pci_address)
{
    const struct card *card = monitor->vacated;
    while (card && strcmp(card->key, pci_address) != 0)
        card = card->next;
    return card;
}

/* Until the drivers have answered again, they list a card in the slot that it has moved from, where
 * it would pass for a new one. */
static void drop_outdated_listings(struct service *service)
{
    const struct relisting *relisting = &service->relisting;
    if (!relisting->is_due && !service->probes.is_asking_again &&
        relisting->cards_signature == sign_cards(service->monitor.cards))
        return;
    struct inventory *inventory = &service->inventory;
    size_t kept = 0;
    for (size_t i = 0; i < inventory->device_count; i++)
        if (!is_vacated(&service->monitor, inventory->devices[i]->listed_pci_address))
            inventory->devices[kept++] = inventory->devices[i];
    inventory->device_count = kept;
}

void inventory_rebuild(struct service *service)
{
    struct inventory *inventory = &service->inventory;
    struct driver *outdated = NULL;
    if (probes_have_new_answers(&service->probes) && !service->view.stopping)
        outdated = probes_take_new_answers(&service->probes);
    subjects_clear(&service->subjects);
    inventory_clear(inventory);
    probes_report(&service->probes, inventory);
    drop_outdated_listings(service);
    /* Some machines, such as WSL's, have NVIDIA's driver but no card in sysfs. */
    for (size_t i = 0; i < inventory->device_count; i++)
        if (inventory->devices[i]->vendor_id == VENDOR_NVIDIA)
            monitor_want(&service->monitor, SOURCE_NVML);
    cards_join(service->monitor.cards, inventory, probes_settled(&service->probes));
    monitor_report(&service->monitor, &inventory->problems);
    scheduler_report(&service->scheduler, &inventory->problems);
    store_sync_report(&service->sync, &inventory->problems);
    inventory_finish(inventory, service->view.settings->default_device);
    reference_report(&service->reference, service->view.catalogue, inventory);
    drivers_free(outdated);
    find_hiding_problem(service);
    service->wedged_count = scheduler_wedged_count(&service->scheduler);
    service->store_trouble = service->sync.trouble.kind;
    service->view.inventory_version++;

    service->view.ready |= !service->patience.running || have_all_answered(service);
    if (service->view.ready && has_history(service)) {
        struct health_inputs inputs = service_health_inputs(service);
        binding_renew(&inputs);
    }
}

void inventory_on_change(void *context)
{
    inventory_rebuild(context);
    service_update_soon(context);
}

/* Whether there are signs of a GPU that a driver may list later. */
static bool may_list_more(const struct service *service)
{
    const struct inventory *inventory = &service->inventory;
    size_t runnable = 0;
    bool has_unlisted_card = false;
    for (size_t i = 0; i < inventory->device_count; i++) {
        runnable += device_is_runnable_gpu(inventory->devices[i]);
        has_unlisted_card |= !inventory->devices[i]->platform;
    }
    return (double)runnable < service->view.settings->expected_gpus ||
           (probes_found_empty_driver(&service->probes) && (!runnable || has_unlisted_card));
}

void inventory_retry(void *context)
{
    struct service *service = context;
    if (!service->view.paused_until_ms && !service->view.stopping && may_list_more(service) &&
        probes_ask_again(&service->probes))
        service->relisting.retries++;
    service_update_soon(service);
}

static void plan_retry(struct service *service)
{
    struct relisting *relisting = &service->relisting;
    if (relisting->retry.running || service->probes.is_asking_again ||
        service->view.settings->owner_kind != OWNER_DAEMON || !may_list_more(service))
        return;
    int64_t delay_ms =
        MIN((int64_t)FIRST_RETRY_MS << MIN(relisting->retries, 16), LONGEST_EARLY_RETRY_MS);
    loop_start_timer(service->view.loop, &relisting->retry,
                     relisting->retries < EARLY_RETRIES ? delay_ms : LATE_RETRY_MS);
}

void inventory_relist_if_due(struct service *service)
{
    struct relisting *relisting = &service->relisting;
    if (probes_have_new_answers(&service->probes) && !service->view.stopping)
        inventory_rebuild(service);
    relisting->is_urgent &= service->probes.is_asking_again;
    if (have_all_answered(service) && !service->view.paused_until_ms && !service->view.stopping) {
        uint64_t signature = sign_cards(service->monitor.cards);
        relisting->is_due |= relisting->cards_signature && signature != relisting->cards_signature;
        relisting->cards_signature = signature;
        if (relisting->is_due && probes_ask_again(&service->probes)) {
            loop_stop_timer(service->view.loop, &relisting->retry);
            relisting->is_due = false;
            relisting->is_urgent = true;
            relisting->retries = 0;
            service_update_soon(service); /* with no driver at all, nothing else would follow */
        }
        plan_retry(service);
    }
    service->view.settled = have_all_answered(service) && !relisting->is_urgent;
}
