#include "health/judge.h"

#include "base/mem.h"
#include "base/text.h"
#include "health/run_rules.h"

#include <math.h>
#include <string.h>

static const struct subject *find_subject(const struct health_inputs *inputs, const struct run *run,
                                          const struct device **device)
{
    *device = inventory_device(inputs->inventory, run->device_id);
    return *device ? subjects_find(inputs, *device) : NULL;
}

static struct occasion occasion_of(const struct health_inputs *inputs, const char *holder,
                                   const struct run *run)
{
    struct occasion at = health_occasion(inputs, holder);
    at.job_id = run->job->id;
    return at;
}

void judge_wrong_result(const struct health_inputs *inputs, const struct run *run)
{
    const struct device *device = NULL;
    const struct subject *subject = find_subject(inputs, run, &device);
    /* A card may leave the inventory between computing wrongly and our hearing of it. */
    const struct record *known = known_card_in_slot(inputs->ledger, run->device_id);
    const char *holder = subject ? subject->holder : known ? known->holder : "";
    struct occasion at = occasion_of(inputs, holder, run);
    struct judgement judgement = run_rule_judge_wrong(run);
    struct evidence *evidence = &judgement.evidence;
    if (!subject || subject->device != device)
        text_format(evidence->detail, sizeof evidence->detail, "%s, on %s", evidence->detail,
                    run->device_id);
    findings_apply(&at, REASON_WRONG_RESULT, run->params.workload->name, &judgement);
}

/* The finding keeps its evidence and its job, and gains a cause. */
static void judge_diagnosis(const struct occasion *at, const struct job *job)
{
    struct judgement diagnosis = run_rule_judge_diagnosis(job);
    struct occasion later = *at;
    later.job_id = "";
    const struct record *replayed = findings_find(at, REASON_WRONG_RESULT, job->wrong_workload);
    if (!replayed)
        return;
    struct judgement judgement = diagnosis;
    judgement.evidence = replayed->finding.evidence;
    judgement.evidence.cause = diagnosis.evidence.cause;
    findings_apply(&later, REASON_WRONG_RESULT, record_finding_topic(replayed), &judgement);
}

static void judge_conditions(const struct health_inputs *inputs, const struct subject *subject,
                             const struct occasion *at, const struct run *run)
{
    if (!subject->card || !run->conditions.count)
        return;
    /* The quick readings lack what changes slowly, such as whether this is a guest. */
    struct reading highs = {0};
    reading_merge(&highs, &run->conditions.highs);
    reading_set(&highs, METRIC_GUEST, NULL,
                reading_get(&subject->card->reading, METRIC_GUEST, NULL));
    struct card_facts facts = judge_gather_facts(inputs, subject);
    facts.lows = &run->conditions.lows;
    facts.highs = &highs;
    facts.workload = run->params.workload->name;
    facts.load = LOAD_STEADY;
    facts.link_load = run->params.workload->bound.kind == BOUND_LINK ? LOAD_STEADY : LOAD_NONE;
    for (const struct card_rule *rule = card_rules; rule->judge; rule++) {
        if (!(rule->uses & USE_RUNS))
            continue;
        struct judgement judgement = rule->judge(rule, &facts);
        /* What one run has shown speaks for its whole job, so only another job clears it. */
        const struct record *held = findings_find(at, rule->reason, rule->topic);
        if (judgement.outcome == OUTCOME_RAISE || !held || rule->uses != USE_RUNS ||
            strcmp(held->finding.job_id, at->job_id) != 0)
            findings_apply(at, rule->reason, rule->topic, &judgement);
    }
    reading_free(&highs);
}

/* The name is a workload's, or "" for a check. */
static void judge_failures(const struct occasion *at, const char *name, const struct device *device,
                           const struct run *runs, size_t count)
{
    char topic[RECORD_KEY_SIZE];
    subjects_key_in_view(name, device, topic);
    char key[RECORD_KEY_SIZE];
    record_finding_key(REASON_CHECK_FAILED, topic, key);
    const struct record *old = ledger_find(at->ledger, at->holder, RECORD_TALLY, key);
    struct tally tally = old ? old->tally : (struct tally){.start_total = NAN};
    struct judgement judgement = run_rule_judge_failures(runs, count, &tally);
    if (tally.count)
        ledger_edit(at->ledger, at->holder, RECORD_TALLY, key)->tally = tally;
    else
        ledger_erase(at->ledger, old);
    findings_apply(at, REASON_CHECK_FAILED, topic, &judgement);
}

/* For a check, or a scheduled deep screen. */
static void note_check(const struct occasion *at, const struct run *runs, size_t count)
{
    const struct run *failure = job_first_failure(runs, count);
    enum result_status status = failure ? failure->result.status : RESULT_OK;
    struct known_card *known = known_card_edit(at->ledger, at->holder);
    bool is_check = runs->job->request.params.workload->is_check;
    bool had_card = status != RESULT_DEVICE_BUSY && status != RESULT_INTERRUPTED;
    if (had_card && is_check)
        known->tried_ms = at->wall_ms;
    else if (had_card)
        known->deep_screened_ms = at->wall_ms;
    if (is_check && (status == RESULT_OK || status == RESULT_WRONG))
        known->checked_ms = at->wall_ms;
}

static void note_verified(const struct subject *subject, const struct occasion *at,
                          const struct run *run)
{
    struct known_card *known = known_card_edit(at->ledger, at->holder);
    known->verified_ms = at->wall_ms;
    known->verified_without_sensors = !subject->card || !(card_up(subject->card) > 0);
    known->operations_screened += fmax(json_number(run->result.details, "operations_checked"), 0);
    /* With sensors, the rule on its readings says when a lost card is back. */
    struct judgement back = judgement_of(subject->card ? OUTCOME_CANNOT_TELL : OUTCOME_CLEAR);
    findings_apply(at, REASON_CARD_LOST, "", &back);
}

void judge_run(const struct health_inputs *inputs, struct run *run)
{
    const struct job *job = run->job;
    bool is_diagnosis = job->request.origin == ORIGIN_DIAGNOSIS;
    if (!is_diagnosis || run != job->runs) /* a replay is no new wrong result */
        judge_wrong_result(inputs, run);
    const struct device *device = NULL;
    const struct subject *subject = find_subject(inputs, run, &device);
    if (!subject)
        return;
    struct occasion at = occasion_of(inputs, subject->holder, run);
    judge_conditions(inputs, subject, &at, run);
    if (run->result.status == RESULT_OK) {
        note_verified(subject, &at, run);
        judge_speed(inputs, &at, run, device);
    }
    /* On a CPU, other programs can slow a core, starve a run or have it killed for memory. */
    bool has_own_hardware = device->type != DEVICE_CPU;
    struct judgement units = run_rule_judge_units(run);
    char view[RECORD_KEY_SIZE];
    subjects_key_in_view("", device, view);
    if (has_own_hardware)
        findings_apply(&at, REASON_SLOW_COMPUTE_UNIT, view, &units);
    /* A card's second driver is a general one, which may crash on a sound card. */
    bool counts_failures = has_own_hardware && !device->same_as && !is_diagnosis;
    if (counts_failures && run->params.workload->heavy)
        judge_failures(&at, run->params.workload->name, device, run, 1);
    if (!job_has_ended_on_device(run))
        return;

    const struct run *runs = job_device_runs(run);
    judge_speed_after_job(&at, runs, job->runs_per_device);
    if (is_diagnosis)
        judge_diagnosis(&at, job);
    if (job->request.params.workload->is_check || job->request.origin == ORIGIN_SCHEDULE)
        note_check(&at, runs, job->runs_per_device);
    if (job->request.params.workload->is_check && counts_failures)
        judge_failures(&at, "", device, runs, job->runs_per_device);
}
