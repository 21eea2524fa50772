#include "bench/measure.h"

#include "base/clock.h"
#include "base/mem.h"
#include "bench/stage.h"
#include "bench/verify.h"
#include "bench/workload.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>

enum {
    MIN_SAMPLES = 5,
    MAX_SAMPLES = 1024, /* kept from one round */
    MAX_SERIES = 120,
};

static const double longest_warm_up_s = 0.03;
static const double rewarm_s = 0.005;     /* for a device whose clocks are up already */
static const double longest_idle_s = 0.1; /* while building, after which they may have fallen */
static const double shortest_unrested_s = 0.25;
static const double round_s = 1;

/* A long measurement goes in rounds, each poisoned, timed and verified by itself. */
struct round {
    struct spread host;
    struct spread device;
    bool timers_agree;
    double passes;
};

static struct sample run_pass(struct plan *plan)
{
    struct sample sample = {0};
    double start_s = clock_now_s();
    if (plan->workload->launch) {
        plan->workload->launch(plan);
        sample = (struct sample){.device_s = NAN, .host_end_s = clock_now_s()};
    } else {
        stage_enqueue(plan, PHASE_TIMED, &sample);
        stage_wait(plan, &sample);
    }
    sample.host_s = sample.host_end_s - start_s;
    return sample;
}

/* A power cap lets a burst through, and then holds the clock down for a while. That would slow all
 * the passes of a brief measurement. */
static void rest(const struct plan *plan, double seconds)
{
    double rest_s = plan->rested_s - clock_now_s();
    if (rest_s > 0 && seconds < shortest_unrested_s)
        poll(NULL, 0, (int)(rest_s * 1000));
}

static void warm_up(struct plan *plan, double seconds)
{
    if (!plan->one_pass)
        run_pass(plan); /* this one also finds how long each step takes */
    plan->loaded = true;
    if (!plan_beat(plan) || plan->one_pass)
        return;
    bool is_warm = plan->is_warm && plan->build_s < longest_idle_s;
    double end_s = clock_now_s() + fmin(seconds, is_warm ? rewarm_s : longest_warm_up_s);
    for (const struct step *step = plan->steps; step; step = step->next)
        if (step->phase == PHASE_TIMED && step->slice < step->groups)
            return; /* so long a pass was warm-up enough */
    do
        run_pass(plan);
    while (plan_beat(plan) && clock_now_s() < end_s);
}

static struct round summarise(const struct sample *samples, size_t count, double passes)
{
    double host[MAX_SAMPLES];
    double device[MAX_SAMPLES];
    for (size_t i = 0; i < count; i++) {
        host[i] = samples[i].host_s;
        device[i] = samples[i].device_s;
    }
    struct round round = {.host = stats_spread(host, count),
                          .timers_agree = stats_timers_agree(samples, count),
                          .passes = passes};
    if (round.timers_agree)
        round.device = stats_spread(device, count);
    return round;
}

/* Times passes for this long, and then up to MIN_SAMPLES while that is quick. */
static struct round run_round(struct plan *plan, double seconds, double start_s, double total_s)
{
    struct sample *samples = mem_alloc(MAX_SAMPLES * sizeof *samples);
    size_t count = 0;
    size_t passes = 0;
    size_t stride = 1;
    stage_poison(plan);
    double round_start_s = clock_now_s();
    double elapsed_s = 0;
    do {
        struct sample sample = run_pass(plan);
        if (count == MAX_SAMPLES) { /* keep every other one, so that they span the round */
            for (count = 0; count < MAX_SAMPLES / 2; count++)
                samples[count] = samples[2 * count];
            stride *= 2;
        }
        if (passes++ % stride == 0)
            samples[count++] = sample;
        elapsed_s = sample.host_end_s - round_start_s;
        plan->progress = 0.99 * fmin((sample.host_end_s - start_s) / total_s, 1);
    } while (plan_beat(plan) && (elapsed_s < seconds ||
                                 (count < MIN_SAMPLES && elapsed_s < round_s && !plan->one_pass)));
    struct round round = summarise(samples, count, (double)passes);
    free(samples);

    plan->loaded = clock_now_s() - start_s < total_s;
    plan_beat(plan);
    stage_enqueue(plan, PHASE_VERIFY, NULL);
    verify_arrays(plan);
    if (plan_ok(plan) && plan->workload->verify)
        plan->workload->verify(plan);
    stage_wait(plan, NULL);
    return round;
}

static double value_of(const struct plan *plan, double seconds)
{
    return workload_is_rate(&plan->workload->info) ? plan->work / seconds : seconds / plan->work;
}

/* The figure over time, so that throttling shows. Each entry is the slowest of its rounds. */
static void add_series(struct plan *plan, const double *medians, size_t count, double total_s)
{
    size_t stride = divide_up(count, MAX_SERIES);
    json_add_measure(plan->details, "series_step_seconds",
                     total_s / (double)count * (double)stride);
    cJSON *series = cJSON_AddArrayToObject(plan->details, "series");
    for (size_t first = 0; first < count; first += stride) {
        double slowest = 0;
        for (size_t i = first; i < MIN(first + stride, count); i++)
            slowest = fmax(slowest, medians[i]);
        cJSON_AddItemToArray(series, json_measure(value_of(plan, slowest)));
    }
}

static void report(struct plan *plan, const struct round *rounds, size_t count, double total_s,
                   struct result *result)
{
    result->samples = 0;
    for (size_t i = 0; i < count; i++) {
        result->host_timer |= !rounds[i].timers_agree;
        result->samples += rounds[i].passes;
    }
    double *medians = mem_alloc(count * sizeof *medians);
    for (size_t i = 0; i < count; i++) {
        const struct spread *spread = result->host_timer ? &rounds[i].host : &rounds[i].device;
        medians[i] = spread->median;
        result->min_s = fmin(result->min_s, spread->min);
        result->max_s = fmax(result->max_s, spread->max);
    }
    if (count > 1)
        add_series(plan, medians, count, total_s);
    result->median_s = stats_spread(medians, count).median;
    result->value = value_of(plan, result->median_s);
    free(medians);
}

static void announce(const struct plan *plan, const struct round *round)
{
    const struct spread *spread = round->timers_agree ? &round->device : &round->host;
    if (plan->on_figure && plan_ok(plan))
        plan->on_figure(plan->heartbeat_context, "", value_of(plan, spread->median),
                        plan->workload->info.unit);
}

void measure(struct plan *plan, struct result *result)
{
    /* Other programs disturb a CPU more than they do a GPU, so it takes longer to see past them. */
    double seconds =
        params_choose(&plan->params, "seconds", plan->traits->shares_host_memory ? 0.2 : 0.02);
    rest(plan, seconds);
    warm_up(plan, seconds);

    struct round *rounds = NULL;
    size_t count = 0;
    double start_s = clock_now_s();
    double left_s = seconds;
    while (plan_ok(plan) && (!count || left_s > 0)) {
        rounds = mem_resize(rounds, count + 1, sizeof *rounds);
        rounds[count++] = run_round(plan, left_s < 1.5 * round_s ? left_s : round_s, start_s,
                                    fmax(seconds, 1e-3));
        announce(plan, &rounds[count - 1]);
        left_s = seconds - (clock_now_s() - start_s);
    }
    if (plan_ok(plan) && count)
        report(plan, rounds, count, clock_now_s() - start_s, result);
    free(rounds);
}
