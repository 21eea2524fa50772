/* The accounts, as /usage shows them. */
#include "model/usage.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

static const char *device_id_of(const struct card_charges *charges)
{
    return device_card(charges->card->device)->id;
}

static bool is_active(const struct card_charges *charges)
{
    return charges->active && usage_can_measure(charges->card->state) &&
           charges->card->tenancies.known;
}

static bool has_active_card(const struct account *account)
{
    for (size_t i = 0; i < account->card_count; i++)
        if (is_active(&account->cards[i]))
            return true;
    return false;
}

static bool is_wanted(const char *wanted, const char *text)
{
    return !wanted || (text[0] && strcmp(wanted, text) == 0);
}

static bool is_picked(const struct account *account, const struct usage_filter *filter)
{
    const struct tenant *tenant = &account->tenant;
    double uid = 0;
    bool has_uid =
        filter->user && tenant->has_uid && text_to_number(filter->user, &uid) && uid == tenant->uid;
    bool has_device = false;
    for (size_t i = 0; i < account->card_count; i++)
        has_device |= !filter->device_ids ||
                      text_find(filter->device_ids, device_id_of(&account->cards[i])) >= 0;
    return has_device && is_wanted(filter->slurm_job, tenant->slurm_job) &&
           is_wanted(filter->pod, tenant->pod) &&
           is_wanted(filter->pod_namespace, tenant->pod_namespace) &&
           (has_uid || is_wanted(filter->user, tenant->user));
}

bool usage_is_active(const struct usage *usage, const struct usage_filter *filter)
{
    for (const struct account *account = usage->accounts; account; account = account->next)
        if (has_active_card(account) && is_picked(account, filter))
            return true;
    return false;
}

static double count_seconds(const struct card_charges *charges)
{
    double seconds = 0;
    for (enum division division = 0; division < DIVISION_COUNT; division++)
        seconds += charges->divided_s[division];
    return seconds;
}

/* To three decimals. Six digits would leave a long job's figures standing still. */
static void add_total(cJSON *object, const char *key, double value)
{
    json_add_number(object, key, round(value * 1000) / 1000);
}

static void add_figures(cJSON *entry, const struct card_charges *charges)
{
    add_total(entry, "idle_seconds", charges->measured_s > 0 ? charges->idle_s : NAN);
    add_total(entry, "energy_joules", charges->energy_j);
    json_add_measure(entry, "mean_utilization_ratio",
                     charges->measured_s > 0 ? charges->busy_s / charges->measured_s : NAN);
}

static void add_card(cJSON *cards, const struct card_charges *charges)
{
    cJSON *entry = json_append_object(cards);
    double seconds = count_seconds(charges);
    json_add_text(entry, "device", device_id_of(charges));
    json_add_text(entry, "uuid", charges->unique_id);
    cJSON_AddBoolToObject(entry, "active", is_active(charges));
    add_total(entry, "seconds", seconds);
    add_figures(entry, charges);
    json_add_number(entry, "peak_memory_bytes", charges->peak_memory_bytes);
    add_total(entry, "shared_seconds", seconds - charges->divided_s[DIVISION_WHOLE]);
    cJSON *rules = cJSON_AddObjectToObject(entry, "divided_by");
    for (enum division division = 0; division < DIVISION_COUNT; division++)
        if (charges->divided_s[division] > 0)
            add_total(rules, division_names[division], charges->divided_s[division]);
}

static void add_account(cJSON *list, const struct account *account)
{
    struct card_charges sum = {0};
    double card_seconds = 0;
    bool is_complete = !account->has_gap;
    cJSON *cards = cJSON_CreateArray();
    for (size_t i = 0; i < account->card_count; i++) {
        const struct card_charges *charges = &account->cards[i];
        card_seconds += count_seconds(charges);
        sum.measured_s += charges->measured_s;
        sum.busy_s += charges->busy_s;
        sum.idle_s += charges->idle_s;
        sum.energy_j += charges->energy_j;
        is_complete &= charges->active == is_active(charges); /* or it is in a gap now */
        add_card(cards, charges);
    }
    cJSON *entry = json_append_object(list);
    tenant_add_json(&account->tenant, entry);
    cJSON_AddBoolToObject(entry, "active", has_active_card(account));
    cJSON_AddBoolToObject(entry, "complete", is_complete);
    json_add_time(entry, "first_seen", (double)account->first_wall_ms);
    json_add_time(entry, "last_seen", (double)account->last_wall_ms);
    add_total(entry, "seconds", (double)(account->last_wall_ms - account->first_wall_ms) / 1000);
    add_total(entry, "card_seconds", card_seconds);
    add_figures(entry, &sum);
    cJSON_AddItemToObject(entry, "cards", cards);
}

void usage_add_json(const struct usage *usage, const struct usage_filter *filter, cJSON *page)
{
    cJSON *list = cJSON_CreateArray();
    size_t total = 0;
    for (const struct account *account = usage->accounts; account; account = account->next) {
        if (!is_picked(account, filter))
            continue;
        if (total < filter->limit)
            add_account(list, account);
        total++;
    }
    json_add_time(page, "since", (double)usage->since_wall_ms);
    json_add_number(page, "total", (double)total);
    json_add_number(page, "dropped", (double)usage->dropped_count);
    cJSON_AddItemToObject(page, "usage", list);
}
