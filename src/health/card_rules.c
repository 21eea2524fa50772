#include "health/card_rules.h"

#include "base/text.h"
#include "health/symptom.h"
#include "model/recovery_action.h"

#include <math.h>
#include <string.h>

/* The ordinary cap takes a 70 W card down to a third of its highest clock, and no further. */
static const double stuck_clock_ratio = 0.2;
static const double impossible_power_ratio = 2; /* of the limit */

double card_rule_total(const struct reading *reading, enum metric metric, const char *label)
{
    if (label)
        return reading_get(reading, metric, label);
    size_t start = reading_start(reading, metric);
    size_t end = reading_start(reading, metric + 1);
    double total = start < end ? 0 : NAN;
    for (size_t at = start; at < end; at++)
        total += reading->values[at].number;
    return total;
}

void card_rule_name_reading(struct evidence *evidence, enum metric metric, const char *label)
{
    text_format(evidence->what, sizeof evidence->what, "%s%s%s", metric_table[metric].name,
                label ? "." : "", label ? label : "");
}

static struct judgement raise_or_clear(bool holds)
{
    return judgement_of(holds ? OUTCOME_RAISE : OUTCOME_CLEAR);
}

static struct judgement judge_level(const struct card_rule *rule, const struct card_facts *facts)
{
    double value = card_rule_total(facts->highs, rule->metric, rule->label);
    if (isnan(value))
        return judgement_of(OUTCOME_CANNOT_TELL);
    struct judgement judgement = raise_or_clear(value >= rule->limit);
    if (judgement.outcome == OUTCOME_RAISE)
        card_rule_name_reading(&judgement.evidence, rule->metric, rule->label);
    judgement.evidence.value = value;
    judgement.evidence.limit = rule->limit;
    return judgement;
}

static struct judgement judge_failure(const struct card_facts *facts, enum card_failure failure)
{
    if (facts->passed_through)
        return judgement_of(OUTCOME_CLEAR);
    if (facts->failure == failure && facts->state == CARD_DOWN)
        return judgement_of(OUTCOME_RAISE);
    bool answers =
        facts->state == CARD_UP || (facts->state == CARD_ASLEEP && failure == CARD_FAILURE_LOST);
    return judgement_of(answers ? OUTCOME_CLEAR : OUTCOME_CANNOT_TELL);
}

static struct judgement judge_loss(const struct card_rule *rule, const struct card_facts *facts)
{
    (void)rule;
    return judge_failure(facts, CARD_FAILURE_LOST);
}

static struct judgement judge_refusal(const struct card_rule *rule, const struct card_facts *facts)
{
    (void)rule;
    return judge_failure(facts, CARD_FAILURE_RESET_REQUIRED);
}

static struct judgement judge_silence(const struct card_rule *rule, const struct card_facts *facts)
{
    (void)rule;
    return judge_failure(facts, CARD_FAILURE_UNREADABLE);
}

/* An action that a newer driver has added is taken as advice: its meaning is not known. */
static struct judgement judge_recovery(const struct card_rule *rule, const struct card_facts *facts)
{
    double action = reading_get(facts->highs, METRIC_RECOVERY_ACTION, NULL);
    if (isnan(action))
        return judgement_of(OUTCOME_CANNOT_TELL);
    bool is_urgent = action == RECOVERY_RESET || action == RECOVERY_REBOOT;
    struct judgement judgement = raise_or_clear(
        action != RECOVERY_NONE && is_urgent == (rule->reason == REASON_RESET_REQUIRED));
    judgement.action = action == RECOVERY_REBOOT ? ACTION_REBOOT : ACTION_RESET;
    judgement.evidence.value = action;
    return judgement;
}

static struct judgement judge_throttling(const struct card_rule *rule,
                                         const struct card_facts *facts)
{
    (void)rule;
    if (!symptom_shows_throttling(facts->highs))
        return judgement_of(OUTCOME_CANNOT_TELL);
    enum cause_kind kind = symptom_throttling(facts->highs);
    struct judgement judgement = raise_or_clear(kind != CAUSE_NONE);
    judgement.evidence.cause.kind = kind;
    if (facts->workload) {
        text_copy(judgement.evidence.what, sizeof judgement.evidence.what, facts->workload);
        judgement.evidence.cause = symptom_clocks(facts->lows, facts->highs);
    }
    return judgement;
}

/* An idle card may show the cap beside its lowest clock, so it takes load, or a power reading that
 * cannot be true. */
static struct judgement judge_power_cap(const struct card_rule *rule,
                                        const struct card_facts *facts)
{
    (void)rule;
    const struct reading *highs = facts->highs;
    double capped = reading_get(highs, METRIC_THROTTLED, "power_cap");
    struct cause clock = {.kind = CAUSE_POWER_CAP,
                          .value = reading_get(highs, METRIC_CLOCK, "graphics"),
                          .most = reading_get(highs, METRIC_CLOCK_MAX, "graphics")};
    double limit_w = reading_get(highs, METRIC_POWER_LIMIT, NULL);
    if (capped == 0 || clock.value >= stuck_clock_ratio * clock.most)
        return judgement_of(OUTCOME_CLEAR);
    bool is_impossible = reading_get(highs, METRIC_POWER, NULL) > impossible_power_ratio * limit_w;
    if (!(capped > 0 && clock.value < stuck_clock_ratio * clock.most) ||
        (facts->load != LOAD_STEADY && !is_impossible))
        return judgement_of(OUTCOME_CANNOT_TELL);
    struct judgement judgement = judgement_of(OUTCOME_RAISE);
    text_copy(judgement.evidence.what, sizeof judgement.evidence.what,
              facts->workload ? facts->workload : "");
    judgement.evidence.limit = limit_w;
    judgement.evidence.cause = clock;
    return judgement;
}

static struct judgement judge_link(double used, double expected, bool is_loaded)
{
    if (!(used > 0 && expected > 0) || (used < expected && !is_loaded))
        return judgement_of(OUTCOME_CANNOT_TELL);
    struct judgement judgement = raise_or_clear(used < expected);
    judgement.evidence.value = used;
    judgement.evidence.limit = expected;
    return judgement;
}

/* A guest sees the card's maximum and not the slot's, so it goes by what has been reached. */
static bool is_in_guest(const struct card_facts *facts)
{
    return reading_get(facts->highs, METRIC_GUEST, NULL) > 0;
}

static struct judgement judge_width(const struct card_rule *rule, const struct card_facts *facts)
{
    (void)rule;
    double lanes = reading_get(facts->highs, METRIC_PCIE_WIDTH, NULL);
    double expected = reading_get(facts->highs, METRIC_PCIE_WIDTH_MAX, NULL);
    /* A GPU in the processor's package has no PCIe link, and shows one that stops at Gen1. */
    if (reading_get(facts->highs, METRIC_PCIE_GENERATION_MAX, NULL) == 1)
        expected = lanes;
    else if (is_in_guest(facts))
        expected = fmax(lanes, fmax(facts->slot.widest_lanes, facts->like_lanes));
    return judge_link(lanes, fmin(expected, facts->slot.accepted_lanes), facts->load != LOAD_NONE);
}

static struct judgement judge_generation(const struct card_rule *rule,
                                         const struct card_facts *facts)
{
    (void)rule;
    double generation = reading_get(facts->highs, METRIC_PCIE_GENERATION, NULL);
    double expected = reading_get(facts->highs, METRIC_PCIE_GENERATION_MAX, NULL);
    if (is_in_guest(facts)) /* no host that can pass a card through stops at Gen1 */
        expected =
            fmax(fmin(expected, 2), fmax(facts->slot.fastest_generation, facts->like_generation));
    return judge_link(generation, fmin(expected, facts->slot.accepted_generation),
                      facts->link_load == LOAD_STEADY);
}

static struct judgement judge_nvlinks(const struct card_rule *rule, const struct card_facts *facts)
{
    (void)rule;
    double up = card_rule_total(facts->highs, METRIC_NVLINK_UP, NULL);
    /* MIG turns the links off, and they come up only when the fabric does. */
    if (isnan(up) || facts->partitioned ||
        reading_get(facts->highs, METRIC_FABRIC_READY, NULL) == 0)
        return judgement_of(OUTCOME_CANNOT_TELL);
    /* A card with no link up may simply have no bridge, whatever its neighbours have. */
    double expected = fmax(facts->most_nvlinks, up > 0 ? facts->like_nvlinks : 0);
    struct judgement judgement = raise_or_clear(up < expected);
    judgement.evidence.value = up;
    judgement.evidence.limit = expected;
    return judgement;
}

#define LEVEL(reason_, topic_, metric_, label_, limit_)                                            \
    {                                                                                              \
        .reason = (reason_), .topic = (topic_), .judge = judge_level, .uses = USE_READINGS,        \
        .metric = (metric_), .label = (label_), .limit = (limit_)                                  \
    }

/* The limits on pages and rows are those of NVIDIA's DCGM. */
const struct card_rule card_rules[] = {
    {REASON_CARD_LOST, "", judge_loss, USE_READINGS},
    {REASON_RESET_REQUIRED, "refused", judge_refusal, USE_READINGS},
    {REASON_CARD_UNREADABLE, "", judge_silence, USE_READINGS},
    {REASON_RESET_REQUIRED, "", judge_recovery, USE_READINGS},
    {REASON_RESET_ADVISED, "", judge_recovery, USE_READINGS},
    LEVEL(REASON_UNCORRECTABLE_ECC, "", METRIC_ECC_ERRORS, "uncorrectable", 1),
    LEVEL(REASON_UNCORRECTABLE_ECC, "deferred", METRIC_ECC_ERRORS, "deferred", 1),
    LEVEL(REASON_REMAP_FAILED, "", METRIC_REMAP_FAILED, NULL, 1),
    LEVEL(REASON_MEMORY_WORN_OUT, "pages", METRIC_RETIRED_PAGES, NULL, 63),
    LEVEL(REASON_MEMORY_WORN_OUT, "rows", METRIC_REMAPPED_ROWS, "uncorrectable", 512),
    LEVEL(REASON_MEMORY_WORN_OUT, "sram", METRIC_SRAM_THRESHOLD_EXCEEDED, NULL, 1),
    LEVEL(REASON_MEMORY_WORN_OUT, "unrepairable", METRIC_MEMORY_UNREPAIRABLE, NULL, 1),
    LEVEL(REASON_MEMORY_WORN_OUT, "bad_pages", METRIC_BAD_PAGES, "unreservable", 1),
    LEVEL(REASON_REMAP_PENDING, "", METRIC_REMAP_PENDING, NULL, 1),
    LEVEL(REASON_REMAP_PENDING, "pages", METRIC_RETIREMENT_PENDING, NULL, 1),
    LEVEL(REASON_REMAP_PENDING, "repair", METRIC_REPAIR_PENDING, NULL, 1),
    LEVEL(REASON_REMAP_PENDING, "bad_pages", METRIC_BAD_PAGES, "pending", 1),
    LEVEL(REASON_SPARE_ROWS_LOW, "", METRIC_SPARE_ROW_BANKS, "none", 1),
    LEVEL(REASON_INFOROM_CORRUPT, "", METRIC_INFOROM_CORRUPT, NULL, 1),
    LEVEL(REASON_FABRIC_FAILED, "", METRIC_FABRIC_FAILED, NULL, 1),
    LEVEL(REASON_FABRIC_DEGRADED, "", METRIC_FABRIC_DEGRADED, NULL, 1),
    {REASON_NVLINK_DOWN, "", judge_nvlinks, USE_READINGS},
    {REASON_THROTTLED, "", judge_throttling, USE_READINGS},
    {REASON_THROTTLED, "load", judge_throttling, USE_RUNS},
    {REASON_POWER_CAP_STUCK, "", judge_power_cap, USE_READINGS},
    {REASON_POWER_CAP_STUCK, "load", judge_power_cap, USE_RUNS},
    {REASON_LINK_NARROWED, "", judge_width, USE_READINGS | USE_RUNS},
    {REASON_LINK_SLOW, "", judge_generation, USE_READINGS | USE_RUNS},
    {0},
};
