#include "bench/screen/trial.h"

#include "base/mem.h"
#include "bench/stage.h"

#include <stdlib.h>

/* The kernels' parameters, after first_group. */
enum {
    ARG_LAUNCH = 3,
    ARG_KEY,
    ARG_FIRST_TURN,
    ARG_TURNS,
    ARG_FAMILIES,
    ARG_WARP,
    FILL_ARG_KEY = 1,
};

/* One pass in this many has operands of any bits. */
enum {
    ANY_BITS_PERIOD = 8
};

/* Lays out the records as the kernels do for a device with these features. */
static void lay_out(struct screen *screen, enum screen_kernel which, unsigned features)
{
    struct kernel_state *kernel = &screen->kernels[which];
    kernel->row_count = 0;
    kernel->record_words = RECORD_SIGNATURES;
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        const struct operation *operation = screen_families[family].operations;
        for (; screen_families[family].kernel == which && operation->kind; operation++) {
            if (!(features >> operation->feature & 1))
                continue;
            if (kernel->rows)
                kernel->rows[kernel->row_count] = (struct row){
                    .operation = operation, .family = family, .offset = kernel->record_words};
            kernel->row_count++;
            kernel->record_words += format_words(operation->format) * screen->sizes.lanes;
        }
    }
}

void trial_prepare(struct screen *screen)
{
    static const char *const names[KERNEL_COUNT] = {
        [KERNEL_arithmetic] = "screen_arithmetic",
        [KERNEL_registers] = "screen_registers",
        [KERNEL_local] = "screen_local",
        [KERNEL_cache] = "screen_cache",
    };
    struct plan *plan = screen->plan;
    struct array *records[KERNEL_COUNT];
    uint64_t most_bytes = 0;
    for (enum screen_kernel i = 0; i < KERNEL_COUNT; i++) {
        struct kernel_state *kernel = &screen->kernels[i];
        lay_out(screen, i, ~0U); /* until the features are known, with room for every row */
        kernel->rows = plan_keep(plan, kernel->row_count * sizeof *kernel->rows);
        records[i] = kernel->records =
            plan_scratch(plan, ELEMENT_U32, (uint64_t)kernel->record_words * kernel->max_groups);
        most_bytes = MAX(most_bytes, array_bytes(kernel->records));
        screen->units.capacity = MAX(screen->units.capacity, kernel->max_groups);
    }
    screen->records = plan_keep(plan, most_bytes);
    screen->units.list = plan_keep(plan, screen->units.capacity * sizeof *screen->units.list);

    struct array *cached = plan_scratch(plan, ELEMENT_U32, screen->sizes.cache_words);
    struct array *cells = plan_scratch(
        plan, ELEMENT_U32, (uint64_t)screen->kernels[KERNEL_arithmetic].max_groups * plan->group);
    for (enum screen_kernel i = 0; i < KERNEL_COUNT; i++)
        screen->kernels[i].step =
            plan_step(plan, PHASE_TIMED, names[i], screen->kernels[i].groups,
                      ARGS(ARRAY(records[i]), ARRAY(cells), ARRAY(cached), UINT(0), UINT(0),
                           UINT(0), UINT(0), UINT(0), UINT(0)));
    screen->fill = plan_step(plan, PHASE_TIMED, "screen_fill", screen->kernels[KERNEL_cache].groups,
                             ARGS(ARRAY(cached), UINT(0)));
}

uint32_t trial_key(const struct screen *screen, const struct trial *trial)
{
    uint32_t seed = (uint32_t)params_count(&screen->plan->params, "seed");
    uint32_t key = random_word(seed, trial->pass / 2, 0) & ~(uint32_t)KEY_FLAGS;
    if (trial->pass % 2)
        key |= KEY_INVERSE;
    if (trial->pass % ANY_BITS_PERIOD == 1 && trial->kernel == KERNEL_arithmetic)
        key |= KEY_ANY_BITS;
    return key;
}

unsigned trial_turns(const struct trial *trial, enum family family)
{
    const struct family_info *info = &screen_families[family];
    if (info->kernel != trial->kernel || !(trial->families >> family & 1))
        return 0;
    return (unsigned)divide_up(trial->turns, 1U << info->rarity);
}

unsigned trial_warps(const struct screen *screen, const struct trial *trial)
{
    return trial->warp == ALL_WARPS ? screen->kernels[trial->kernel].group / screen->sizes.lanes
                                    : 1;
}

double trial_operations(const struct screen *screen, const struct trial *trial)
{
    const struct kernel_state *kernel = &screen->kernels[trial->kernel];
    double turns = 0;
    for (size_t i = 0; i < kernel->row_count; i++)
        turns += trial_turns(trial, kernel->rows[i].family);
    return turns * trial_warps(screen, trial) * screen->sizes.lanes * trial->groups;
}

const uint32_t *trial_record(const struct screen *screen, const struct trial *trial, unsigned group)
{
    return screen->records + (size_t)group * screen->kernels[trial->kernel].record_words;
}

uint32_t trial_unit(const struct screen *screen, const struct trial *trial, unsigned group)
{
    return screen->hardware_ids ? trial_record(screen, trial, group)[RECORD_UNIT] : group;
}

struct words trial_signature(const struct screen *screen, const uint32_t *record,
                             const struct row *row, unsigned lane)
{
    struct words signature = {0};
    for (unsigned i = 0; i < format_words(row->operation->format); i++)
        signature.word[i] = record[row->offset + i * screen->sizes.lanes + lane];
    return signature;
}

static void launch(struct plan *plan, const struct step *step, unsigned groups, unsigned group)
{
    const uint32_t first_group = 0;
    stage_bind(plan, step);
    compute_set_arg(plan->compute, step->kernel, 0, &first_group, sizeof first_group);
    compute_launch(plan->compute, step->kernel, groups, group);
}

static void learn_features(struct screen *screen)
{
    screen->features = screen->records[RECORD_FEATURES] | 1U << FEATURE_ALWAYS;
    screen->hardware_ids = screen->records[RECORD_UNIT] != NO_UNIT;
    for (enum screen_kernel i = 0; i < KERNEL_COUNT; i++)
        lay_out(screen, i, screen->features);
}

static void note_visits(struct screen *screen, const struct trial *trial)
{
    struct visit *visits = mem_alloc(trial->groups * sizeof *visits);
    for (unsigned group = 0; group < trial->groups; group++) {
        const uint32_t *record = trial_record(screen, trial, group);
        if (record[RECORD_LAUNCH] != screen->launches ||
            record[RECORD_FEATURES] != screen->features)
            plan_fail(screen->plan, RESULT_WRONG,
                      "work-group %u of %s left no record, or a bad one", group,
                      screen->kernels[trial->kernel].step->name);
        visits[group] = (struct visit){.unit = trial_unit(screen, trial, group),
                                       .nanoseconds = record[RECORD_NANOSECONDS]};
    }
    /* A trial of a few results does not test a unit. */
    if (plan_ok(screen->plan) && trial->families == ALL_FAMILIES && trial->warp == ALL_WARPS) {
        units_note_reached(&screen->units, trial->kernel, visits, trial->groups);
        units_note_times(&screen->units, visits, trial->groups);
    }
    free(visits);
}

bool trial_run(struct screen *screen, const struct trial *trial)
{
    struct plan *plan = screen->plan;
    struct kernel_state *kernel = &screen->kernels[trial->kernel];
    uint32_t key = trial_key(screen, trial);
    if (trial->kernel == KERNEL_cache) {
        screen->fill->args[FILL_ARG_KEY].whole = key;
        launch(plan, screen->fill, kernel->groups, plan->group);
    }
    struct arg *args = kernel->step->args;
    args[ARG_LAUNCH].whole = ++screen->launches;
    args[ARG_KEY].whole = key;
    args[ARG_FIRST_TURN].whole = trial->first_turn;
    args[ARG_TURNS].whole = trial->turns;
    args[ARG_FAMILIES].whole = trial->families;
    args[ARG_WARP].whole = trial->warp;
    launch(plan, kernel->step, trial->groups, kernel->group);
    compute_read(plan->compute, kernel->records->memory, 0,
                 sizeof(uint32_t) * kernel->record_words * trial->groups, screen->records);
    stage_wait(plan, NULL);
    if (!plan_beat(plan))
        return false;
    if (!screen->features)
        learn_features(screen);
    note_visits(screen, trial);
    screen->operations += plan_ok(plan) ? trial_operations(screen, trial) : 0;
    return plan_ok(plan);
}
