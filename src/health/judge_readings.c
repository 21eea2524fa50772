#include "health/judge.h"

#include "health/rate_rules.h"
#include "health/vendor_facts.h"

#include <math.h>
#include <string.h>

enum {
    STEADY_LOAD_MS = 6000 /* the link is read every five seconds */
};
static const double loaded_utilization = 0.5;

static struct slot find_slot(const struct ledger *ledger, const struct subject *subject)
{
    char holder[HOLDER_SIZE];
    record_slot_holder(subject->device->id, holder);
    const struct record *record = ledger_find(ledger, holder, RECORD_SLOT, "");
    return record ? record->slot : record_blank("", RECORD_SLOT, "").slot;
}

static struct slot *edit_slot(struct ledger *ledger, const struct subject *subject)
{
    char holder[HOLDER_SIZE];
    record_slot_holder(subject->device->id, holder);
    return &ledger_edit(ledger, holder, RECORD_SLOT, "")->slot;
}

static void add_like_cards(const struct health_inputs *inputs, const struct subject *subject,
                           struct card_facts *facts)
{
    bool in_guest = reading_get(facts->highs, METRIC_GUEST, NULL) > 0;
    bool has_nvlinks = card_rule_total(facts->highs, METRIC_NVLINK_UP, NULL) > 0;
    for (size_t i = 0; (in_guest || has_nvlinks) && i < inputs->subjects->count; i++) {
        const struct subject *other = &inputs->subjects->items[i];
        if (other == subject || !subjects_are_alike(subject, other))
            continue;
        const struct reading *reading = &other->card->reading;
        facts->like_lanes = fmax(facts->like_lanes, reading_get(reading, METRIC_PCIE_WIDTH, NULL));
        facts->like_generation =
            fmax(facts->like_generation, reading_get(reading, METRIC_PCIE_GENERATION, NULL));
        facts->like_nvlinks =
            fmax(facts->like_nvlinks, card_rule_total(reading, METRIC_NVLINK_UP, NULL));
    }
}

struct card_facts judge_gather_facts(const struct health_inputs *inputs,
                                     const struct subject *subject)
{
    const struct card *card = subject->card;
    const struct known_card *known = known_card_find(inputs->ledger, subject->holder);
    struct card_facts facts = {
        .state = card->state,
        .failure = card->failure,
        .passed_through = card->state == CARD_DOWN && subjects_is_passed_through(inputs, known),
        .partitioned = card->partition_mode[0],
        .lows = &card->reading,
        .highs = &card->reading,
        .slot = find_slot(inputs->ledger, subject),
        .most_nvlinks = known->most_nvlinks,
        .like_lanes = NAN,
        .like_generation = NAN,
        .like_nvlinks = NAN,
    };
    if (subject->loaded_since_ms)
        facts.load =
            inputs->wall_ms - subject->loaded_since_ms >= STEADY_LOAD_MS ? LOAD_STEADY : LOAD_BRIEF;
    facts.link_load = facts.load;
    add_like_cards(inputs, subject, &facts);
    if (known->nvlinks_accepted)
        facts.like_nvlinks = NAN;
    return facts;
}

static bool is_record(double value, double best)
{
    return value > 0 && !(value <= best);
}

static void remember_best(const struct health_inputs *inputs, const struct subject *subject,
                          const struct card_facts *facts)
{
    double lanes = reading_get(facts->highs, METRIC_PCIE_WIDTH, NULL);
    double generation = reading_get(facts->highs, METRIC_PCIE_GENERATION, NULL);
    double nvlinks = card_rule_total(facts->highs, METRIC_NVLINK_UP, NULL);
    if (is_record(lanes, facts->slot.widest_lanes))
        edit_slot(inputs->ledger, subject)->widest_lanes = lanes;
    if (is_record(generation, facts->slot.fastest_generation))
        edit_slot(inputs->ledger, subject)->fastest_generation = generation;
    if (is_record(nvlinks, facts->most_nvlinks))
        known_card_edit(inputs->ledger, subject->holder)->most_nvlinks = nvlinks;
}

static void judge_rates(const struct occasion *at, const struct reading *reading)
{
    for (const struct rate_rule *rule = rate_rules; rule->topic; rule++) {
        const struct record *old = ledger_find(at->ledger, at->holder, RECORD_TALLY, rule->topic);
        struct tally before = old ? old->tally : (struct tally){.start_total = NAN};
        struct tally window = before;
        struct judgement judgement = rate_rule_judge(
            rule, &window, card_rule_total(reading, rule->metric, rule->label), at->wall_ms);
        if (window.start_ms != before.start_ms)
            ledger_edit(at->ledger, at->holder, RECORD_TALLY, rule->topic)->tally = window;
        findings_apply(at, rule->reason, rule->topic, &judgement);
    }
}

static void judge_card(const struct health_inputs *inputs, struct subject *subject)
{
    const struct reading *reading = &subject->card->reading;
    if (!(reading_get(reading, METRIC_UTILIZATION, NULL) >= loaded_utilization))
        subject->loaded_since_ms = 0;
    else if (!subject->loaded_since_ms)
        subject->loaded_since_ms = inputs->wall_ms;

    struct occasion at = health_occasion(inputs, subject->holder);
    struct card_facts facts = judge_gather_facts(inputs, subject);
    for (const struct card_rule *rule = card_rules; rule->judge; rule++) {
        if (!(rule->uses & USE_READINGS))
            continue;
        struct judgement judgement = rule->judge(rule, &facts);
        findings_apply(&at, rule->reason, rule->topic, &judgement);
    }
    judge_rates(&at, reading);
    remember_best(inputs, subject, &facts);
    vendor_facts_remember(&at, subject->card);
}

static size_t count_lost_cards(const struct health_inputs *inputs)
{
    size_t count = 0;
    LEDGER_EACH (record, inputs->ledger, NULL, RECORD_FINDING)
        count += record->holder[0] && record->finding.reason == REASON_CARD_LOST;
    return count;
}

/* A card that cannot be opened cannot be named either, unless it was known before. */
static void judge_unopened(const struct health_inputs *inputs, const struct occasion *machine)
{
    struct judgement judgement = judgement_of(OUTCOME_CANNOT_TELL);
    if (inputs->unopened_count && inputs->unopened_count > count_lost_cards(inputs))
        judgement.outcome = OUTCOME_RAISE;
    else if (inputs->unopened_count || (inputs->cards && !inputs->driver_trouble))
        judgement.outcome = OUTCOME_CLEAR;
    judgement.evidence.value = inputs->unopened_count;
    if (judgement.outcome == OUTCOME_RAISE || !inputs->confined)
        findings_apply(machine, REASON_CARD_LOST, "", &judgement);
}

/* It counts those that OpenCL can run on, and that have not been lost since it listed them. */
static void judge_gpu_count(const struct health_inputs *inputs, const struct occasion *machine)
{
    if (inputs->confined || isnan(inputs->expected_gpus))
        return;
    unsigned count = 0;
    for (size_t i = 0; inputs->expected_gpus > 0 && i < inputs->inventory->device_count; i++) {
        const struct device *device = inputs->inventory->devices[i];
        const struct card *card = cards_find(inputs->cards, device);
        count += device_is_runnable_gpu(device) && !(card && card->failure == CARD_FAILURE_LOST);
    }
    struct judgement judgement =
        judgement_of(count < inputs->expected_gpus ? OUTCOME_RAISE : OUTCOME_CLEAR);
    judgement.evidence.value = count;
    judgement.evidence.limit = inputs->expected_gpus;
    findings_apply(machine, REASON_MISSING_GPUS, "", &judgement);
}

void judge_readings(const struct health_inputs *inputs)
{
    for (size_t i = 0; i < inputs->subjects->count; i++)
        if (inputs->subjects->items[i].card &&
            !subjects_is_given_up(inputs, &inputs->subjects->items[i]))
            judge_card(inputs, &inputs->subjects->items[i]);
    if (!inputs->settled || inputs->pause)
        return;
    subjects_judge_absent(inputs);
    struct occasion machine = health_occasion(inputs, "");
    judge_unopened(inputs, &machine);
    judge_gpu_count(inputs, &machine);
}
