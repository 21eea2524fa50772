#include "health/error_counters.h"

#include "health/card_rules.h"
#include "health/rate_rules.h"

#include <math.h>
#include <string.h>

static const double shortest_span_s = 60;

const struct error_counter error_counters[] = {
    {"uncorrectable ECC errors", METRIC_ECC_ERRORS, "uncorrectable"},
    {"deferred ECC errors", METRIC_ECC_ERRORS, "deferred"},
    {"corrected ECC errors", METRIC_ECC_ERRORS, "correctable"},
    {"uncorrectable ECC errors over its life", METRIC_ECC_LIFETIME, "uncorrectable"},
    {"corrected ECC errors over its life", METRIC_ECC_LIFETIME, "correctable"},
    {"rows remapped for uncorrectable errors", METRIC_REMAPPED_ROWS, "uncorrectable"},
    {"rows remapped for corrected errors", METRIC_REMAPPED_ROWS, "correctable"},
    {"retired pages", METRIC_RETIRED_PAGES},
    {"bad pages", METRIC_BAD_PAGES},
    {"fatal PCIe errors", METRIC_PCIE_ERRORS, "fatal"},
    {"nonfatal PCIe errors", METRIC_PCIE_ERRORS, "nonfatal"},
    {"corrected PCIe errors", METRIC_PCIE_ERRORS, "correctable", .is_link_noise = true},
    {"PCIe replays", METRIC_PCIE_REPLAYS, .is_link_noise = true},
    {"NVLink checksum errors", METRIC_NVLINK_CRC, .is_link_noise = true},
    {"NVLink replays", METRIC_NVLINK_REPLAYS},
    {"NVLink recoveries", METRIC_NVLINK_RECOVERIES},
    {"uncorrected NVLink errors", METRIC_NVLINK_ERRORS},
    {"Xids", METRIC_XID_ERRORS},
    {0},
};

double error_counter_read(const struct error_counter *counter, const struct reading *reading)
{
    return card_rule_total(reading, counter->metric, counter->label);
}

double error_counter_allowance(const struct error_counter *counter, double seconds)
{
    for (const struct rate_rule *rule = rate_rules; counter->is_link_noise && rule->topic; rule++)
        if (rule->metric == counter->metric &&
            (!rule->label || strcmp(rule->label, counter->label) == 0))
            return floor(rule->limit * fmax(seconds, shortest_span_s) * 1000 / RATE_WINDOW_MS);
    return 0;
}
