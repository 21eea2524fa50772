#include "health/rate_rules.h"

#include "health/card_rules.h"

#include <math.h>

/* PCIe allows one bad bit in 1e12, which on a Gen5 x16 link is 31 a minute. The NVLink limits are
 * those of NVIDIA's DCGM: 100 checksum errors a second, and no error of another kind. */
const struct rate_rule rate_rules[] = {
    {REASON_CORRECTED_ERRORS, "ecc", METRIC_ECC_ERRORS, "correctable", 1000},
    {REASON_LINK_ERRORS, "replays", METRIC_PCIE_REPLAYS, NULL, 310},
    {REASON_LINK_ERRORS, "correctable", METRIC_PCIE_ERRORS, "correctable", 310},
    {REASON_LINK_ERRORS, "nonfatal", METRIC_PCIE_ERRORS, "nonfatal", 10},
    {REASON_LINK_ERRORS, "fatal", METRIC_PCIE_ERRORS, "fatal", 1},
    {REASON_NVLINK_ERRORS, "nvlink_crc", METRIC_NVLINK_CRC, NULL, 60000},
    {REASON_NVLINK_ERRORS, "nvlink_replays", METRIC_NVLINK_REPLAYS, NULL, 1},
    {REASON_NVLINK_ERRORS, "nvlink_recoveries", METRIC_NVLINK_RECOVERIES, NULL, 1},
    {REASON_NVLINK_ERRORS, "nvlink_errors", METRIC_NVLINK_ERRORS, NULL, 1},
    {0},
};

struct judgement rate_rule_judge(const struct rate_rule *rule, struct tally *window, double total,
                                 int64_t wall_ms)
{
    if (isnan(total))
        return judgement_of(OUTCOME_CANNOT_TELL);
    struct tally fresh = {.start_ms = wall_ms, .start_total = total};
    double rise = total - window->start_total;
    int64_t elapsed_ms = wall_ms - window->start_ms;
    if (!(rise >= 0) || elapsed_ms < 0) { /* the first look, a reset, or a clock set back */
        *window = fresh;
        return judgement_of(OUTCOME_CANNOT_TELL);
    }
    /* With no daemon, hours may lie between two looks. */
    double windows = fmax(1, floor((double)elapsed_ms / RATE_WINDOW_MS));
    bool has_passed = elapsed_ms >= RATE_WINDOW_MS;
    if (has_passed)
        *window = fresh;
    if (rise < rule->limit * windows)
        return judgement_of(has_passed ? OUTCOME_CLEAR : OUTCOME_CANNOT_TELL);
    struct judgement judgement = judgement_of(OUTCOME_RAISE);
    card_rule_name_reading(&judgement.evidence, rule->metric, rule->label);
    judgement.evidence.value = rise;
    judgement.evidence.limit = rule->limit;
    return judgement;
}
