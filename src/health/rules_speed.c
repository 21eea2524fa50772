/* Whether a verified figure is slow: against its baseline, like cards, and the card's ceiling. */
#include "health/rules.h"

#include "base/mem.h"
#include "base/text.h"
#include "health/baseline.h"
#include "health/ceiling.h"
#include "health/symptom.h"
#include "model/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double disproving_ratio = 1.1; /* of a ceiling; clocks run a little over their label */
static const double shortest_judged_pass_s = 60e-6; /* a shorter one mostly times its launch */
static const double shortest_steady_pass_s = 200e-6;

struct trial {
    const struct health_inputs *inputs;
    struct sighting at; /* on the listing that ran: each driver has its own speed */
    const struct workload_info *workload;
    char label[LABEL_TEXT_SIZE];
    char key[RECORD_KEY_SIZE];
};

/* The tolerance is for a kernel that has a GPU to itself. What the host takes part in gets it three
 * times over, and a CPU, which other programs share, six times. */
static double least_ratio(const struct health_inputs *inputs, const struct result *result,
                          const struct device *device)
{
    if (result->median_s < shortest_judged_pass_s)
        return 0;
    bool noisy = result->host_timer || result->median_s < shortest_steady_pass_s;
    return pow(1 - inputs->tolerance, device->type == DEVICE_CPU ? 6 : noisy ? 3 : 1);
}

static void find_cause(const struct trial *trial, const struct device *device,
                       const struct conditions *conditions, const char *good_driver,
                       char cause[CAUSE_SIZE])
{
    struct buffer clauses = {0};
    if (trial->workload->bound.kind == BOUND_LINK) {
        symptom_add_link_width(&clauses, &conditions->highs);
        symptom_add_link_speed(&clauses, &conditions->highs);
    }
    if (!clauses.length)
        symptom_add_clocks(&clauses, &conditions->lows, &conditions->highs);
    char driver[ID_SIZE];
    text_copy(driver, sizeof driver, device->driver_version);
    if (good_driver[0] && driver[0] && strcmp(good_driver, driver) != 0) {
        buffer_add_item(&clauses, ", and ", "the driver changed");
        buffer_printf(&clauses, " from %s to %s", good_driver, driver);
    }
    text_copy(cause, CAUSE_SIZE,
              clauses.length               ? clauses.data
              : device->type == DEVICE_CPU ? "other programs may have shared the CPU"
              : conditions->count          ? "the readings show no cause"
                                           : "no sensor shows why");
    buffer_free(&clauses);
}

/* Whether it is slow. An unknown ratio is not. */
static bool conclude(const struct trial *trial, const char *device_id, enum reason reason,
                     double ratio, double least, const char *reference, const char *cause)
{
    struct sighting at = trial->at;
    at.device_id = device_id;
    if (ratio < least)
        reason_raise(&at, reason, trial->label, "%s is at %.0f%% of %s: %s", trial->label,
                     floor(ratio * 100 + 1e-6), reference, cause);
    else
        reason_clear(&at, reason, trial->label);
    return ratio < least;
}

static bool are_alike(const struct device *a, const struct device *b)
{
    return a->type != DEVICE_CPU && a->platform == b->platform && strcmp(a->name, b->name) == 0 &&
           a->compute_units == b->compute_units;
}

/* A new figure may show up a card that ran earlier, so all of the kind are judged again. */
static void judge_siblings(const struct trial *trial, const struct device *device)
{
    const struct inventory *inventory = trial->inputs->inventory;
    const struct record **kin = mem_alloc(inventory->device_count * sizeof(struct record *));
    double *values = mem_alloc(inventory->device_count * sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *other = inventory->devices[i];
        kin[count] = ledger_find(trial->at.ledger, other->id, RECORD_BASELINE, trial->key);
        if (kin[count] && are_alike(device, other)) {
            values[count] = kin[count]->baseline.latest;
            count++;
        }
    }
    double median = count > 1 ? stats_spread(values, count).median : NAN;
    /* Of two cards, the median is neither, and the better is the one to go by. */
    double reference = count == 2 ? values[workload_is_rate(trial->workload)] : median;
    for (size_t i = 0; i < count; i++) {
        const struct baseline *own = &kin[i]->baseline;
        conclude(trial, kin[i]->device_id, REASON_BELOW_SIBLINGS,
                 baseline_ratio(trial->workload, own->latest, reference), own->least_ratio,
                 "like cards in this machine", own->cause);
    }
    free(values);
    free(kin);
}

/* The system's daemon has usually known the card for longer than one user has. */
static const struct baseline *find_reference(const struct trial *trial)
{
    const struct record *system =
        ledger_find(trial->inputs->system, trial->at.device_id, RECORD_BASELINE, trial->key);
    if (system && !isnan(system->baseline.value))
        return &system->baseline;
    const struct record *own =
        ledger_find(trial->at.ledger, trial->at.device_id, RECORD_BASELINE, trial->key);
    return own ? &own->baseline : NULL;
}

void rules_judge_speed(const struct health_inputs *inputs, const struct sighting *at,
                       struct run *run, const struct device *device,
                       const struct conditions *conditions)
{
    struct result *result = &run->result;
    const struct workload_info *workload = run->params.workload;
    struct trial trial = {inputs, {at->ledger, device->id, at->job_id, at->wall_ms}, workload};
    params_label(&run->params, trial.label);
    baseline_key(&run->params, trial.key);
    const struct baseline *reference = find_reference(&trial);
    bool is_default = params_are_default(&run->params);
    result->baseline = reference ? reference->value : NAN;
    if (is_default)
        result->ceiling = ceiling_of(workload->bound.kind, device, &conditions->highs);
    /* A verified figure well above it shows that the readings behind it are wrong. */
    if (result->value > disproving_ratio * result->ceiling)
        result->ceiling = NAN;
    if (run->job->request.force) /* it may have shared the device */
        return;

    struct baseline *own = baseline_edit(at->ledger, device->id, &run->params);
    own->latest = result->value;
    own->latest_ms = (double)at->wall_ms;
    own->least_ratio = least_ratio(inputs, result, device);
    find_cause(&trial, device, conditions, reference ? reference->driver_version : "", own->cause);
    double ratio = baseline_ratio(workload, result->value, result->baseline);
    bool slow = conclude(&trial, device->id, REASON_BELOW_BASELINE, ratio, own->least_ratio,
                         "its baseline", own->cause);
    /* A card's second driver is a general one, which may well fall short on a sound card. */
    conclude(
        &trial, device->id, REASON_BELOW_CEILING, result->value / result->ceiling,
        (device->same_as ? 0 : workload->bound.least_share) *
            ceiling_share_under_cap(workload->bound.kind, &conditions->lows, &conditions->highs),
        "what its clocks, bus and link allow", own->cause);
    judge_siblings(&trial, device);

    if (!symptom_throttling(&conditions->highs))
        baseline_learn(own, workload, result->value, at->wall_ms);
    if (!slow)
        text_copy(own->driver_version, sizeof own->driver_version, device->driver_version);
    if (is_default)
        ledger_edit(at->ledger, device->id, RECORD_SCORE, workload->name)->score = (struct score){
            result->value, (double)at->wall_ms,
            isnan(ratio) ? baseline_ratio(workload, result->value, own->value) : ratio,
            result->value / result->ceiling};
}
