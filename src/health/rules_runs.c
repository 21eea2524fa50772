/* What a benchmark shows: a wrong result, a check that broke, and the card's state under load. */
#include "health/rules.h"

#include "health/symptom.h"

#include <math.h>
#include <string.h>

enum {
    STRIKES_TO_FAIL = 2
};

static const char under_load[] = "load";

static struct check_state *edit_check_state(const struct sighting *at)
{
    return &ledger_edit(at->ledger, at->device_id, RECORD_CHECK_STATE, "")->check_state;
}

/* One run that was throttled speaks for its whole job, so only another job's run clears it. */
static void judge_load(const struct sighting *at, const struct conditions *conditions)
{
    const struct reading *highs = &conditions->highs;
    struct buffer text = {0};
    const struct record *old = reason_find(at, REASON_THROTTLED, under_load);
    if (symptom_throttling(highs)) {
        symptom_add_clocks(&text, &conditions->lows, highs);
        reason_raise(at, REASON_THROTTLED, under_load, "in a benchmark, %s", text.data);
        buffer_free(&text);
    } else if (old && symptom_shows_throttling(highs) &&
               strcmp(old->finding.job_id, at->job_id) != 0) {
        ledger_erase(at->ledger, old);
    }
    symptom_add_link_width(&text, highs);
    if (text.length)
        reason_raise(at, REASON_LINK_NARROWED, "", "%s", text.data);
    else if (reading_get(highs, METRIC_PCIE_WIDTH, NULL) > 0)
        reason_clear(at, REASON_LINK_NARROWED, "");
    buffer_free(&text);
}

/* On a CPU, other programs can starve a run or have it killed for memory. */
static bool has_broken(const struct run *run, const struct device *device)
{
    enum result_status status = run->result.status;
    return device->type != DEVICE_CPU && (status == RESULT_CRASHED || status == RESULT_TIMED_OUT ||
                                          status == RESULT_DRIVER_ERROR);
}

static void judge_check(const struct sighting *at, const struct run *last,
                        const struct device *device)
{
    const struct job *job = last->job;
    struct check_state *check_state = edit_check_state(at);
    check_state->tried_ms = (double)at->wall_ms;
    const struct run *first_failure = job_first_failure(job, last->device_id);
    if (!first_failure || first_failure->result.status == RESULT_WRONG)
        check_state->checked_ms = (double)at->wall_ms;
    if (!first_failure) {
        check_state->strikes = 0;
        reason_clear(at, REASON_CHECK_FAILED, "");
    }
    for (const struct run *run = job->runs; run <= last; run++) {
        if (strcmp(run->device_id, last->device_id) != 0 || !has_broken(run, device))
            continue;
        check_state->strikes = fmax(check_state->strikes, 0) + 1;
        if (check_state->strikes >= STRIKES_TO_FAIL)
            reason_raise(at, REASON_CHECK_FAILED, "", "%.0f checks in a row broke off; in %s, %s",
                         check_state->strikes, run->params.workload->name,
                         result_explain(&run->result));
        return;
    }
}

void rules_judge_run(const struct health_inputs *inputs, struct run *run,
                     const struct conditions *conditions, int64_t wall_ms)
{
    const struct device *device = inventory_device(inputs->inventory, run->device_id);
    if (!device)
        return;
    struct sighting at = {inputs->ledger, device_card(device)->id, run->job->id, wall_ms};
    const char *name = run->params.workload->name;
    judge_load(&at, conditions);
    if (run->result.status == RESULT_WRONG)
        reason_raise(&at, REASON_WRONG_RESULT, name, "%s gave a wrong result%s%s: %s", name,
                     device->same_as ? " on " : "", device->same_as ? device->id : "",
                     result_explain(&run->result));
    if (run->result.status == RESULT_OK) {
        edit_check_state(&at)->verified_ms = (double)wall_ms;
        rules_judge_speed(inputs, &at, run, device, conditions);
    }
    if (run->job->request.params.workload->is_check && !job_next_run(run))
        judge_check(&at, run, device);
}
