#include "rig.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "base/text.h"
#include "bench/catalogue.h"
#include "health/binding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char sound_readings[] =
    "'utilization_ratio': 0, 'temperature_celsius': {'gpu': 40}, 'energy_joules_total': 1e6,"
    "'temperature_limit_celsius': {'gpu': 90}, 'power_watts': 70, 'power_limit_watts': 700,"
    "'clock_hertz': {'graphics': 2e9}, 'clock_max_hertz': {'graphics': 2e9},"
    "'throttled': {'power_cap': 0}, 'pcie_generation': 5, 'pcie_generation_max': 5,"
    "'pcie_width_lanes': 16, 'pcie_width_max_lanes': 16, 'guest': 0";

enum slot_state rig_vacant_slots;
static const struct rig *current;

static char *to_json_text(const char *members)
{
    struct buffer text = {0};
    buffer_printf(&text, "{%s}", members ? members : "");
    for (char *quote = text.data; (quote = strchr(quote, '\''));)
        *quote = '"';
    return buffer_take(&text);
}

static cJSON *parse(const char *members)
{
    char *text = to_json_text(members);
    cJSON *object = cJSON_Parse(text);
    ck_assert_msg(object, "%s is no JSON", text);
    free(text);
    return object;
}

static void fill_reading(struct reading *reading, const char *changes)
{
    cJSON *sound = parse(sound_readings);
    cJSON *changed = parse(changes);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, changed) {
        ck_assert_msg(metric_find(item->string) != METRIC_COUNT, "%s is no metric", item->string);
        cJSON_DeleteItemFromObject(sound, item->string);
    }
    reading_from_json(reading, sound);
    reading_from_json(reading, changed);
    cJSON_Delete(sound);
    cJSON_Delete(changed);
}

static struct slot_view view_slot(const char *sysfs_root, const char *pci_address)
{
    (void)sysfs_root;
    for (const struct rig_card *at = current->cards; at < current->cards + RIG_CARDS; at++)
        if (at->bus && strcmp(at->listing.listed_pci_address, pci_address) == 0 &&
            at->card->failure != CARD_FAILURE_LOST && at->card->state != CARD_PAUSED)
            return (struct slot_view){.state = SLOT_OCCUPIED};
    return (struct slot_view){.state = rig_vacant_slots};
}

void rig_wait(struct rig *rig, int64_t duration_ms)
{
    rig->inputs.wall_ms += duration_ms;
    judge_recoveries(&rig->inputs);
    judge_readings(&rig->inputs);
}

void rig_place(struct rig *rig, int card, int bus)
{
    struct rig_card *at = &rig->cards[card];
    at->bus = bus;
    if (!bus)
        return;
    text_format(at->card->key, sizeof at->card->key, "0000:%02x:00.0", bus);
    pci_address_parse(at->card->key, at->card->own.pci_address);
    pci_address_parse(at->card->key, at->listing.listed_pci_address);
}

void rig_rebuild(struct rig *rig)
{
    subjects_clear(&rig->subjects);
    inventory_clear(&rig->inventory);
    inventory_add(&rig->inventory, &rig->platform, NULL);
    struct card **end = &rig->inputs.cards;
    for (struct rig_card *at = rig->cards; at < rig->cards + RIG_CARDS; at++) {
        if (at->bus)
            inventory_add(&rig->inventory, NULL, &at->listing);
        if (at->bus && !at->has_no_sensors) {
            *end = at->card;
            end = &at->card->next;
        }
    }
    *end = NULL;
    cards_join(rig->inputs.cards, &rig->inventory, true);
    inventory_finish(&rig->inventory, "");
    binding_renew(&rig->inputs);
    rig_wait(rig, 0);
}

static void make_card(struct rig *rig, int number)
{
    struct rig_card *at = &rig->cards[number];
    struct card_description description = {.name = "Model A", .vendor = "NVIDIA"};
    text_format(description.serial, sizeof description.serial, "S%d", number);
    at->card = card_new(SOURCE_NVML, "nvml", "");
    card_describe(at->card, &description);
    card_set_state(at->card, CARD_UP);
    fill_reading(&at->card->reading, NULL);
    device_describe(&at->listing, NULL);
    at->listing.platform = &rig->platform;
    at->listing.index = (unsigned)number;
    at->listing.type = DEVICE_GPU;
    at->listing.compute_units = 1;
    text_copy(at->listing.name, NAME_SIZE, description.name);
    text_copy(at->listing.driver_version, NAME_SIZE, "1.0");
}

struct rig *rig_new(int count)
{
    struct rig *rig = mem_alloc(sizeof *rig);
    current = rig;
    rig_vacant_slots = SLOT_EMPTY;
    text_copy(rig->platform.name, NAME_SIZE, "Rig");
    rig->inputs = (struct health_inputs){.ledger = &rig->ledger,
                                         .events = &rig->events,
                                         .subjects = &rig->subjects,
                                         .inventory = &rig->inventory,
                                         .view_slot = view_slot,
                                         .wall_ms = INT64_C(1700000000000),
                                         .reference = &rig->reference,
                                         .tolerance = 0.1,
                                         .evidence_age_ms = DAY_MS,
                                         .boot_id = "first boot",
                                         .settled = true,
                                         .state_dir = ""};
    for (int i = 0; i < RIG_CARDS; i++) {
        make_card(rig, i);
        rig_place(rig, i, i < count ? i + 1 : 0);
    }
    rig_rebuild(rig);
    rig_events(rig);
    return rig;
}

void rig_free(struct rig *rig)
{
    subjects_clear(&rig->subjects);
    inventory_clear(&rig->inventory);
    for (int i = 0; i < RIG_CARDS; i++)
        card_free(rig->cards[i].card);
    reference_free(&rig->reference);
    ledger_free(&rig->ledger);
    event_list_free(rig->events.first);
    free(rig);
}

void rig_read(struct rig *rig, int card, const char *changes)
{
    card_set_state(rig->cards[card].card, CARD_UP);
    fill_reading(&rig->cards[card].card->reading, changes);
    rig_wait(rig, 1);
}

void rig_stop_reading(struct rig *rig, int card, enum card_state state, enum card_failure failure)
{
    card_set_state(rig->cards[card].card, state);
    rig->cards[card].card->failure = failure;
    rig_wait(rig, 1);
}

void rig_report(struct rig *rig, int card, struct gpu_event event)
{
    text_copy(event.pci_address, sizeof event.pci_address,
              card == MACHINE ? "0000:ff:00.0" : rig->cards[card].card->key);
    event.wall_ms = rig->inputs.wall_ms;
    event.count = 1;
    judge_event(&rig->inputs, &event);
    rig_wait(rig, 1);
}

void rig_xid(struct rig *rig, int card, unsigned code)
{
    rig_report(rig, card, (struct gpu_event){.kind = GPU_EVENT_XID, .code = code});
}

/* At full speed, fp32 is at 98% of the ceiling of a card with 128 lanes, and a transfer at 63% of
 * the link's. */
static struct result make_result(const struct run *run, const struct run_script *script)
{
    const struct workload_info *workload = run->params.workload;
    double slowness = script->slowness > 0 ? script->slowness : 1;
    double rate = (workload->bound.kind == BOUND_FP32 ? 500e9 : 40e9) / slowness;
    struct result result;
    result_init(&result, script->status, script->status == RESULT_OK ? NULL : "it failed");
    result.blame = script->blame ? script->blame : result.blame;
    result.value = workload_is_rate(workload) ? rate : 1 / rate;
    result.median_s = (script->pass_s > 0 ? script->pass_s : 1e-3) * slowness;
    result.starved = script->starved;
    cJSON_Delete(result.details);
    result.details = parse(script->details);
    return result;
}

enum speed rig_run(struct rig *rig, int card, const char *request, struct run_script script)
{
    struct request parsed;
    struct error error = {0};
    char *body = to_json_text(request);
    ck_assert_msg(request_parse_text(&parsed, catalogue, body, strlen(body), &error), "%s",
                  error.message);
    free(body);
    const struct device *devices[] = {&rig->cards[card].listing, NULL};
    struct job *job = job_new(&parsed, catalogue, devices, ++rig->inputs.wall_ms);
    for (struct run *run = job->runs; run < job->runs + job->run_count; run++) {
        struct result result = make_result(run, &script);
        struct reading during = {0};
        fill_reading(&during, script.readings);
        run->conditions.recording = !rig->cards[card].has_no_sensors;
        conditions_add(&run->conditions, &during, 0);
        reading_free(&during);
        run->crowded = script.crowded;
        job_measure_run(run, &result, rig->inputs.wall_ms);
        job_end_run(run, rig->inputs.wall_ms);
        judge_run(&rig->inputs, run);
    }
    enum speed speed = job->runs[job->run_count - 1].result.speed;
    job_free(job);
    return speed;
}

static const char *find_id(const struct rig *rig, int card)
{
    if (card == MACHINE)
        return "";
    const struct rig_card *at = &rig->cards[card];
    LEDGER_EACH (record, &rig->ledger, NULL, RECORD_CARD)
        if (!at->bus && strcmp(record->card.identity.serial, at->card->serial) == 0)
            return record->card.identity.device_id;
    return at->listing.id;
}

size_t rig_clear(struct rig *rig, int card, bool accept_link)
{
    struct dismissal dismissal = {
        .device_id = find_id(rig, card), .accept_link = accept_link, .actor = {.name = "root"}};
    size_t count = corrections_dismiss(&rig->inputs, &dismissal);
    rig_wait(rig, 1);
    return count;
}

/* What /health has on a card or the machine, or NULL. The caller deletes it. */
static cJSON *find_entry(const struct rig *rig, int card)
{
    struct verdict verdict = verdict_reach(&rig->inputs, (struct verdict_scope){0});
    cJSON *page = verdict_to_json(&verdict, false);
    verdict_free(&verdict);
    if (card == MACHINE)
        return page;
    const struct rig_card *at = &rig->cards[card];
    cJSON *found = NULL;
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, json_member(page, "devices"))
        if (!found && (at->bus ? strcmp(json_text(entry, "id"), at->listing.id)
                               : strcmp(json_text(entry, "serial"), at->card->serial)) == 0)
            found = cJSON_Duplicate(entry, true);
    cJSON_Delete(page);
    return found;
}

static const char *keep(struct rig *rig, struct buffer *text)
{
    text_copy(rig->text, sizeof rig->text, buffer_text(text));
    buffer_free(text);
    return rig->text;
}

const char *rig_verdict(struct rig *rig, int card)
{
    cJSON *entry = find_entry(rig, card);
    struct buffer text = {0};
    buffer_add(&text, entry ? json_text(entry, "status") : "absent");
    const cJSON *reason = NULL;
    cJSON_ArrayForEach (reason, json_member(entry, "reasons")) {
        buffer_printf(&text, " %s:%s", json_text(reason, "code"), json_text(reason, "action"));
        const cJSON *effect = NULL;
        cJSON_ArrayForEach (effect, json_member(reason, "effects"))
            buffer_printf(&text, "+%s", json_text(effect, "code"));
    }
    cJSON_Delete(entry);
    return keep(rig, &text);
}

const char *rig_reason(struct rig *rig, int card, const char *key)
{
    cJSON *entry = find_entry(rig, card);
    struct buffer text = {0};
    buffer_add(&text, json_text(cJSON_GetArrayItem(json_member(entry, "reasons"), 0), key));
    cJSON_Delete(entry);
    return keep(rig, &text);
}

const char *rig_events(struct rig *rig)
{
    struct buffer text = {0};
    for (const struct event *event = rig->events.first; event; event = event->next) {
        if (event->change <= rig->events_seen)
            continue;
        buffer_add_item(&text, ", ", event_kind_names[event->kind]);
        if (event->code[0])
            buffer_printf(&text, " %s", event->code);
        if (event->count > 1)
            buffer_printf(&text, " x%lld", (long long)event->count);
    }
    rig->events_seen = rig->events.changes;
    return keep(rig, &text);
}
