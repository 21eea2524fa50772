/* The rules that judge a verified figure against a reference. */
#pragma once

#include "health/findings.h"

struct figure {
    const struct workload_info *workload;
    double value;
    double pass_s;
    bool by_host_timer;
    bool on_cpu;
};

/* Above 1 where the value is the better, which for a time is the smaller. NaN if one is unknown. */
double speed_ratio(const struct workload_info *workload, double value, double reference);

/* Against a baseline or like cards, with health.tolerance. */
struct judgement speed_rule_judge(const struct figure *figure, double reference, double tolerance);

/* Against a share of the card's ceiling. `share_under_cap` is what the power cap left of it. */
struct judgement speed_rule_judge_ceiling(const struct figure *figure, double ceiling,
                                          double share_under_cap);

/* What a card is held against, from the latest figures of all its kind, which it sorts. NaN for a
 * card that is alone. */
double speed_sibling_reference(const struct workload_info *workload, double *values, size_t count);
