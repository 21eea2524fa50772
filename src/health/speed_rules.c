#include "health/speed_rules.h"

#include "model/stats.h"

#include <math.h>

static const double shortest_judged_pass_s = 60e-6; /* a shorter one mostly times its launch */
static const double shortest_steady_pass_s = 200e-6;
static const double least_share_under_cap = 0.3; /* a cap that takes more than this is stuck */

double speed_ratio(const struct workload_info *workload, double value, double reference)
{
    return workload_is_rate(workload) ? value / reference : reference / value;
}

static struct judgement compare(const struct figure *figure, double reference, double least_ratio)
{
    double ratio = speed_ratio(figure->workload, figure->value, reference);
    if (isnan(ratio))
        return judgement_of(OUTCOME_CANNOT_TELL);
    struct judgement judgement = judgement_of(ratio < least_ratio ? OUTCOME_RAISE : OUTCOME_CLEAR);
    judgement.evidence.value = figure->value;
    judgement.evidence.limit = reference;
    judgement.evidence.ratio = ratio;
    return judgement;
}

struct judgement speed_rule_judge(const struct figure *figure, double reference, double tolerance)
{
    /* A hiccup lengthens a short pass many times over, so its length at full speed counts. */
    double pass_s =
        figure->pass_s * fmin(1, speed_ratio(figure->workload, figure->value, reference));
    /* The tolerance is for a kernel that has a GPU to itself. What the host takes part in gets it
     * three times over, and a CPU, which other programs share, six times. */
    bool is_noisy = figure->by_host_timer || pass_s < shortest_steady_pass_s;
    double times = figure->on_cpu ? 6 : is_noisy ? 3 : 1;
    struct judgement judgement = compare(figure, reference, pow(1 - tolerance, times));
    if (judgement.outcome == OUTCOME_RAISE && !(pass_s >= shortest_judged_pass_s))
        return judgement_of(OUTCOME_CANNOT_TELL);
    return judgement;
}

struct judgement speed_rule_judge_ceiling(const struct figure *figure, double ceiling,
                                          double share_under_cap)
{
    double least_share = figure->workload->bound.least_share;
    if (least_share == 0)
        return judgement_of(OUTCOME_CANNOT_TELL);
    return compare(figure, ceiling, least_share * fmax(share_under_cap, least_share_under_cap));
}

double speed_sibling_reference(const struct workload_info *workload, double *values, size_t count)
{
    if (count < 2)
        return NAN;
    struct spread spread = stats_spread(values, count);
    if (count > 2)
        return spread.median;
    /* Of two cards, the median is neither, and the better is the one to go by. */
    return workload_is_rate(workload) ? spread.max : spread.min;
}
