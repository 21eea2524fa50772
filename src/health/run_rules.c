#include "health/run_rules.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum {
    FAILURES_IN_A_ROW = 2
};

/* What a screen made of its own defects. CAUSE_NONE for any other result. */
static struct cause screen_cause(const struct result *result)
{
    const char *pattern = json_text(result->details, "pattern");
    struct cause cause = cause_none();
    if (result->status != RESULT_WRONG || !pattern[0])
        return cause;
    cause.kind = CAUSE_UNCLEAR;
    if (strcmp(pattern, "every_unit") == 0)
        cause.kind = CAUSE_COMPILER;
    if (strcmp(pattern, "one_unit") == 0) {
        cause.kind = CAUSE_COMPUTE_UNIT;
        cause.value = json_number(cJSON_GetArrayItem(json_member(result->details, "defects"), 0),
                                  "compute_unit");
    }
    return cause;
}

static struct judgement raise_with_cause(struct cause cause)
{
    struct judgement judgement = judgement_of(OUTCOME_RAISE);
    judgement.evidence.cause = cause;
    if (cause.kind == CAUSE_COMPUTE_UNIT)
        judgement.action = ACTION_REPLACE;
    if (cause.kind == CAUSE_COMPILER)
        judgement.action = ACTION_CHANGE_DRIVER;
    return judgement;
}

struct judgement run_rule_judge_wrong(const struct run *run)
{
    if (run->result.status != RESULT_WRONG)
        return judgement_of(OUTCOME_CANNOT_TELL);
    struct judgement judgement = raise_with_cause(screen_cause(&run->result));
    struct evidence *evidence = &judgement.evidence;
    params_label(&run->params, evidence->what);
    evidence->value = params_number(&run->params, "seed");
    text_copy(evidence->detail, sizeof evidence->detail, result_explain(&run->result));
    return judgement;
}

bool run_rule_needs_diagnosis(const struct run *run)
{
    return run->result.status == RESULT_WRONG && run->job->request.origin != ORIGIN_DIAGNOSIS &&
           screen_cause(&run->result).kind == CAUSE_NONE;
}

static bool repeats_exactly(const struct run *replay, const cJSON *first)
{
    const cJSON *again = replay->result.details;
    /* A bad memory cell gives the same wrong value each time too. */
    bool moves_data =
        replay->params.workload->tests_memory_or_link || json_text(first, "failed_in")[0];
    return replay->result.status == RESULT_WRONG && !moves_data &&
           json_number(first, "wrong_values") == json_number(again, "wrong_values") &&
           cJSON_Compare(json_member(first, "first_wrong"), json_member(again, "first_wrong"),
                         true);
}

struct judgement run_rule_judge_diagnosis(const struct job *job)
{
    const struct run *replay = &job->runs[0];
    const struct result *screen = &job->runs[1].result;
    if (screen->status != RESULT_OK && screen->status != RESULT_WRONG)
        return judgement_of(OUTCOME_CANNOT_TELL);
    struct cause cause = screen_cause(screen);
    if (screen->status == RESULT_OK)
        cause.kind = repeats_exactly(replay, job->wrong_details) ? CAUSE_COMPILER : CAUSE_UNCLEAR;
    return raise_with_cause(cause);
}

struct judgement run_rule_judge_units(const struct run *run)
{
    const cJSON *slow = json_member(run->result.details, "slow_units");
    /* A forced run may have shared the card, and its units with it. */
    if (run->result.status != RESULT_OK || !cJSON_IsArray(slow) || run->job->request.force)
        return judgement_of(OUTCOME_CANNOT_TELL);
    if (!slow->child)
        return judgement_of(OUTCOME_CLEAR);
    struct judgement judgement = judgement_of(OUTCOME_RAISE);
    params_label(&run->params, judgement.evidence.what);
    judgement.evidence.value = json_number(slow->child, "compute_unit");
    judgement.evidence.limit = cJSON_GetArraySize(slow);
    judgement.evidence.ratio = json_number(slow->child, "ratio");
    return judgement;
}

static bool has_broken_off(const struct result *result)
{
    return (result->status == RESULT_CRASHED || result->status == RESULT_TIMED_OUT ||
            result->status == RESULT_DRIVER_ERROR) &&
           (result->blame == BLAME_DRIVER || result->blame == BLAME_DEVICE);
}

struct judgement run_rule_judge_failures(const struct run *runs, size_t count, struct tally *tally)
{
    if (!job_first_failure(runs, count)) {
        tally->count = 0;
        return judgement_of(OUTCOME_CLEAR);
    }
    const struct run *broken = runs;
    while (broken < runs + count && !has_broken_off(&broken->result))
        broken++;
    if (broken == runs + count)
        return judgement_of(OUTCOME_CANNOT_TELL);
    tally->count++;
    if (tally->count < FAILURES_IN_A_ROW)
        return judgement_of(OUTCOME_CANNOT_TELL);
    struct judgement judgement = judgement_of(OUTCOME_RAISE);
    struct evidence *evidence = &judgement.evidence;
    const struct params *asked = count > 1 ? &runs->job->request.params : &runs->params;
    text_copy(evidence->what, sizeof evidence->what, asked->workload->name);
    evidence->value = (double)tally->count;
    text_format(evidence->detail, sizeof evidence->detail, "in %s, %s",
                broken->params.workload->name, result_explain(&broken->result));
    return judgement;
}
