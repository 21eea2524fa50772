/* Whether a verified figure is slow: against its baseline, like cards, a good machine's
 * figures, and the card's ceiling. */
#include "health/judge.h"

#include "base/mem.h"
#include "base/text.h"
#include "health/baseline.h"
#include "health/ceiling.h"
#include "health/speed_rules.h"
#include "health/symptom.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double disproving_ratio = 1.1; /* of a ceiling; clocks run a little over their label */
static const double like_power_limit_ratio = 1.02;

/* One figure on one listing, and where its records are. */
struct trial {
    const struct health_inputs *inputs;
    struct occasion at;
    const struct device *device;
    struct figure figure;
    char label[LABEL_TEXT_SIZE];
    char topic[RECORD_KEY_SIZE];
    const struct baseline *baseline; /* or NULL */
};

static struct trial start_trial(const struct health_inputs *inputs, const struct occasion *at,
                                const struct params *params, const struct device *device)
{
    struct trial trial = {.inputs = inputs, .at = *at, .device = device};
    trial.figure =
        (struct figure){.workload = params->workload, .on_cpu = device->type == DEVICE_CPU};
    params_label(params, trial.label);
    subjects_key_in_view(trial.label, device, trial.topic);
    trial.baseline = baseline_find(at->ledger, at->holder, params, device);
    return trial;
}

static void take_figure(struct trial *trial, const struct result *result)
{
    trial->figure.value = result->value;
    trial->figure.pass_s = result->median_s;
    trial->figure.by_host_timer = result->host_timer;
}

static double find_ceiling(const struct run *run, const struct device *device)
{
    if (device->partition[0])
        return NAN;
    double ceiling = ceiling_of_run(&run->params, device, &run->conditions.highs);
    /* A verified figure well above it shows that the readings behind it are wrong. */
    return run->result.value > disproving_ratio * ceiling ? NAN : ceiling;
}

static struct judgement judge_ceiling(const struct trial *trial, const struct run *run,
                                      double ceiling)
{
    /* A card's second driver is a general one, which may well fall short on a sound card. */
    if (trial->device->same_as)
        return judgement_of(OUTCOME_CANNOT_TELL);
    return speed_rule_judge_ceiling(&trial->figure, ceiling,
                                    ceiling_share_under_cap(run->params.workload->bound.kind,
                                                            &run->conditions.lows,
                                                            &run->conditions.highs));
}

static struct cause find_cause(const struct trial *trial, const struct conditions *conditions)
{
    struct cause cause = cause_none();
    if (trial->figure.workload->bound.kind == BOUND_LINK)
        cause = symptom_link(&conditions->highs);
    if (cause.kind == CAUSE_NONE)
        cause = symptom_clocks(&conditions->lows, &conditions->highs);
    if (cause.kind == CAUSE_NONE && !conditions->count)
        cause.kind = trial->figure.on_cpu ? CAUSE_SHARED_CPU : CAUSE_NO_SENSORS;
    char driver[ID_SIZE];
    text_copy(driver, sizeof driver, trial->device->driver_version);
    const char *good_driver = trial->baseline ? trial->baseline->driver_version : "";
    if (ids_differ(good_driver, driver)) {
        text_copy(cause.old_driver, sizeof cause.old_driver, good_driver);
        memcpy(cause.new_driver, driver, sizeof driver);
    }
    return cause;
}

/* Whether a figure is up to what a finding of slowness was held against. */
static bool has_recovered(const struct trial *trial, const struct finding *held)
{
    double reference = held->evidence.limit;
    struct judgement judgement =
        held->reason == REASON_BELOW_CEILING
            ? speed_rule_judge_ceiling(&trial->figure, reference, 1)
            : speed_rule_judge(&trial->figure, reference, trial->inputs->tolerance);
    return judgement.outcome == OUTCOME_CLEAR;
}

/* Applies a judgement. With no reference now, a finding is held against the one that it had. */
static enum outcome conclude(const struct trial *trial, enum reason reason,
                             struct judgement judgement, const struct cause *cause)
{
    const struct record *held = findings_find(&trial->at, reason, trial->topic);
    if (judgement.outcome == OUTCOME_CANNOT_TELL && held && has_recovered(trial, &held->finding))
        judgement.outcome = OUTCOME_CLEAR;
    memcpy(judgement.evidence.what, trial->label, sizeof trial->label);
    judgement.evidence.cause = *cause;
    findings_apply(&trial->at, reason, trial->topic, &judgement);
    return judgement.outcome;
}

static bool are_alike(const struct device *a, const struct device *b)
{
    return a->type != DEVICE_CPU && a->platform == b->platform && strcmp(a->name, b->name) == 0 &&
           a->compute_units == b->compute_units;
}

/* Another driver, or another power limit, is a good reason for another speed. */
static bool were_run_alike(const struct baseline *a, const struct baseline *b)
{
    double ratio = a->latest_power_limit_w / b->latest_power_limit_w;
    return strcmp(a->latest_driver, b->latest_driver) == 0 &&
           !(ratio > like_power_limit_ratio || ratio < 1 / like_power_limit_ratio);
}

/* A new figure may show up a card that ran earlier, so all of the kind are judged again. Returns
 * the outcome for the trial's own card. */
static enum outcome judge_siblings(const struct trial *own, const struct params *params)
{
    const struct inventory *inventory = own->inputs->inventory;
    struct trial *kin = mem_alloc(inventory->device_count * sizeof *kin);
    double *values = mem_alloc(inventory->device_count * sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *device = inventory->devices[i];
        const struct subject *subject =
            are_alike(own->device, device) ? subjects_find(own->inputs, device) : NULL;
        if (!subject)
            continue;
        struct occasion at = own->at;
        at.holder = subject->holder;
        at.job_id = device == own->device ? at.job_id : "";
        kin[count] = start_trial(own->inputs, &at, params, device);
        const struct baseline *baseline = kin[count].baseline;
        if (baseline && !isnan(baseline->latest) && were_run_alike(own->baseline, baseline))
            values[count++] = baseline->latest;
    }
    double reference = speed_sibling_reference(params->workload, values, count);
    enum outcome outcome = OUTCOME_CANNOT_TELL;
    for (struct trial *trial = kin; trial < kin + count; trial++) {
        const struct baseline *baseline = trial->baseline;
        trial->figure.value = baseline->latest;
        trial->figure.pass_s = baseline->latest_pass_s;
        trial->figure.by_host_timer = baseline->latest_by_host_timer;
        struct judgement judgement =
            speed_rule_judge(&trial->figure, reference, own->inputs->tolerance);
        /* It shared a link or a power supply, and the card that it is held against may not have. */
        if (judgement.outcome == OUTCOME_RAISE && baseline->latest_crowded)
            judgement.outcome = OUTCOME_CANNOT_TELL;
        enum outcome concluded =
            conclude(trial, REASON_BELOW_SIBLINGS, judgement, &baseline->latest_cause);
        outcome = trial->device == own->device ? concluded : outcome;
    }
    free(values);
    free(kin);
    return outcome;
}

/* How long a workload was measured for makes no difference to its speed. */
static void drop_seconds(const char *label, char out[RECORD_KEY_SIZE])
{
    const char *seconds = strstr(label, " seconds=");
    int before = seconds ? (int)(seconds - label) : (int)strlen(label);
    const char *after = seconds ? seconds + 1 + strcspn(seconds + 1, " |") : "";
    text_format(out, RECORD_KEY_SIZE, "%.*s%s", before, label, after);
}

/* If this workload was slow in an earlier job and is no longer, what slowed that job has gone. */
static void supersede_earlier_jobs(const struct trial *trial, bool at_speed)
{
    char own[RECORD_KEY_SIZE];
    drop_seconds(trial->topic, own);
    struct ledger *ledger = trial->at.ledger;
    LEDGER_EACH (record, ledger, trial->at.holder, RECORD_FINDING) {
        const struct finding *finding = &record->finding;
        char other[RECORD_KEY_SIZE];
        drop_seconds(record_finding_topic(record), other);
        bool recovered = isnan(finding->evidence.limit) ? at_speed : has_recovered(trial, finding);
        if (!reason_is_slowness(finding->reason) || strcmp(own, other) != 0 || !recovered)
            continue;
        LEDGER_EACH (same_job, ledger, trial->at.holder, RECORD_FINDING)
            if (reason_is_slowness(same_job->finding.reason) && !same_job->finding.superseded &&
                (same_job == record ||
                 (finding->job_id[0] && strcmp(same_job->finding.job_id, finding->job_id) == 0)))
                ledger_edit(ledger, same_job->holder, RECORD_FINDING, same_job->key)
                    ->finding.superseded = true;
    }
}

void judge_speed_after_job(const struct occasion *at, const struct run *runs, size_t count)
{
    /* One workload at speed says too little about the others; a whole check says enough. */
    bool is_over = runs->job->request.params.workload->members && !job_first_failure(runs, count);
    for (size_t i = 0; i < count; i++)
        is_over &= runs[i].result.speed != SPEED_SLOW;
    LEDGER_EACH (record, at->ledger, at->holder, RECORD_FINDING) {
        if (!record->finding.superseded)
            continue;
        if (is_over) {
            baseline_outdate_latest(at, record);
            findings_end(at, record, false);
        } else {
            ledger_edit(at->ledger, record->holder, RECORD_FINDING, record->key)
                ->finding.superseded = false;
        }
    }
}

static struct baseline *note_latest(struct trial *trial, const struct run *run)
{
    struct cause cause = find_cause(trial, &run->conditions);
    struct baseline *baseline = baseline_edit(&trial->at, &run->params, trial->device);
    trial->baseline = baseline;
    baseline->latest = run->result.value;
    baseline->latest_ms = trial->at.wall_ms;
    baseline->latest_pass_s = run->result.median_s;
    baseline->latest_by_host_timer = run->result.host_timer;
    baseline->latest_crowded = run->crowded;
    baseline->latest_cause = cause;
    const struct card *card = subjects_find(trial->inputs, trial->device)->card;
    baseline->latest_power_limit_w =
        card ? reading_get(&card->reading, METRIC_POWER_LIMIT, NULL) : NAN;
    text_copy(baseline->latest_driver, sizeof baseline->latest_driver,
              trial->device->driver_version);
    return baseline;
}

static void note_score(const struct trial *trial, const struct result *result)
{
    const struct workload_info *workload = trial->figure.workload;
    const char *listing = subjects_listing_name(trial->device);
    char key[RECORD_KEY_SIZE];
    record_key_in_view(workload->name, listing, trial->device->partition, key);
    struct score *score =
        &ledger_edit(trial->at.ledger, trial->at.holder, RECORD_SCORE, key)->score;
    double baseline =
        isnan(result->baseline) && trial->baseline ? trial->baseline->value : result->baseline;
    *score = (struct score){.value = result->value,
                            .time_ms = trial->at.wall_ms,
                            .baseline_ratio = speed_ratio(workload, result->value, baseline),
                            .ceiling_ratio = result->value / result->ceiling};
    text_copy(score->workload, sizeof score->workload, workload->name);
    text_copy(score->listing, sizeof score->listing, listing);
    text_copy(score->partition, sizeof score->partition, trial->device->partition);
}

void judge_speed(const struct health_inputs *inputs, const struct occasion *at, struct run *run,
                 const struct device *device)
{
    struct result *result = &run->result;
    struct trial trial = start_trial(inputs, at, &run->params, device);
    take_figure(&trial, result);
    result->baseline = trial.baseline ? trial.baseline->value : NAN;
    result->ceiling = find_ceiling(run, device);
    if (result->starved && !run->job->request.force && params_are_default(&run->params))
        note_score(&trial, result);
    if (run->job->request.force || result->starved) /* it may have shared the device */
        return;

    struct judgement by_baseline =
        speed_rule_judge(&trial.figure, result->baseline, inputs->tolerance);
    struct judgement by_ceiling = judge_ceiling(&trial, run, result->ceiling);
    struct judgement by_reference = speed_rule_judge(
        &trial.figure, reference_find(inputs->reference, &run->params, device), inputs->tolerance);
    bool seems_slow = by_baseline.outcome == OUTCOME_RAISE ||
                      by_reference.outcome == OUTCOME_RAISE || by_ceiling.outcome == OUTCOME_RAISE;
    /* Another job's card may have been using the same host link. */
    if (seems_slow && run->crowded && run->params.workload->bound.kind == BOUND_LINK)
        return;
    supersede_earlier_jobs(&trial, !seems_slow && (by_baseline.outcome == OUTCOME_CLEAR ||
                                                   by_ceiling.outcome == OUTCOME_CLEAR));
    struct baseline *baseline = note_latest(&trial, run);
    enum outcome outcomes[] = {
        conclude(&trial, REASON_BELOW_BASELINE, by_baseline, &baseline->latest_cause),
        conclude(&trial, REASON_BELOW_REFERENCE, by_reference, &baseline->latest_cause),
        conclude(&trial, REASON_BELOW_CEILING, by_ceiling, &baseline->latest_cause),
        judge_siblings(&trial, &run->params),
    };
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        if (outcomes[i] != OUTCOME_CANNOT_TELL && result->speed != SPEED_SLOW)
            result->speed = outcomes[i] == OUTCOME_RAISE ? SPEED_SLOW : SPEED_NORMAL;

    /* A card that is slow by an earlier version's baseline must not set the new version's. */
    bool is_held_slow = findings_find(at, REASON_BELOW_BASELINE, trial.topic);
    if (symptom_throttling(&run->conditions.highs) == CAUSE_NONE &&
        !(is_held_slow && isnan(baseline->value)))
        baseline_learn(baseline, run->params.workload, result->value, at->wall_ms);
    if (outcomes[0] != OUTCOME_RAISE)
        memcpy(baseline->driver_version, baseline->latest_driver, sizeof baseline->driver_version);
    if (params_are_default(&run->params))
        note_score(&trial, result);
}

/* The best figure of the same run on the job's like cards, this one included. */
static double best_in_job(const struct health_inputs *inputs, const struct run *run,
                          const struct device *device)
{
    const struct job *job = run->job;
    double best = run->result.value;
    for (size_t i = (size_t)(run - job_device_runs(run)); i < job->run_count;
         i += job->runs_per_device) {
        const struct run *peer = &job->runs[i];
        const struct device *other = inventory_device(inputs->inventory, peer->device_id);
        if (peer->state >= RUN_MEASURED && peer->result.status == RESULT_OK && other &&
            are_alike(device, other) &&
            speed_ratio(run->params.workload, peer->result.value, best) > 1)
            best = peer->result.value;
    }
    return best;
}

bool judge_seems_slow(const struct health_inputs *inputs, const struct run *run)
{
    const struct device *device = inventory_device(inputs->inventory, run->device_id);
    const struct subject *subject = device ? subjects_find(inputs, device) : NULL;
    if (!subject)
        return false;
    struct occasion at = health_occasion(inputs, subject->holder);
    struct trial trial = start_trial(inputs, &at, &run->params, device);
    take_figure(&trial, &run->result);
    double references[] = {trial.baseline ? trial.baseline->value : NAN,
                           reference_find(inputs->reference, &run->params, device),
                           best_in_job(inputs, run, device)};
    for (size_t i = 0; i < COUNT_OF(references); i++)
        if (speed_rule_judge(&trial.figure, references[i], inputs->tolerance).outcome ==
            OUTCOME_RAISE)
            return true;
    return judge_ceiling(&trial, run, find_ceiling(run, device)).outcome == OUTCOME_RAISE;
}
