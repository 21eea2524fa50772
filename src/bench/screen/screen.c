/* screen: the search for a compute unit that computes wrongly (docs/screen.md).
 *
 * A pass runs each kernel once on fresh operands, and the work-groups' records must agree. The
 * host's reference is slow beside a GPU, so it has its say outside the timed passes. */
#include "base/clock.h"
#include "base/mem.h"
#include "bench/measure.h"
#include "bench/screen/diagnose.h"
#include "bench/screen/sizes.h"
#include "bench/workload.h"

#include <math.h>
#include <string.h>

/* The files of one program, as EMBED() would give a single one. */
__asm__(".pushsection .rodata\nscreen_source:\n"
        ".incbin \"kernels/screen.h\"\n"
        ".incbin \"kernels/screen_table.h\"\n"
        ".incbin \"kernels/screen_device.cl\"\n"
        ".incbin \"kernels/screen_ptx.cl\"\n"
        ".incbin \"kernels/screen_matrix.cl\"\n"
        ".incbin \"kernels/screen.cl\"\n"
        ".byte 0\n.popsection");
extern const char screen_source[] __attribute__((visibility("hidden")));

enum {
    ALL_KERNELS = (1 << KERNEL_COUNT) - 1,
    SAMPLES = 2,           /* single turns of one warp, which the host checks in full */
    HOST_BUDGET = 1 << 19, /* for the arithmetic of a pass; the other kernels get an eighth */
    REACHING_TRIES = 12,
    TIMING_GROWTH = 8,
};

/* Short enough for a display's watchdog and a prompt cancellation. */
static const double longest_launch_s = 0.05;

/* A trial on which the groups agreed, for the host to check later. */
struct agreed {
    struct trial trial;
    uint32_t *record;
};

struct run {
    struct screen screen;
    unsigned turns; /* of a pass; 0 until the device has been timed */
    uint32_t pass;
    struct agreed agreed[KERNEL_COUNT];
};

static void prepare(struct plan *plan)
{
    struct run *run = plan_state(plan, sizeof *run);
    run->screen.plan = plan;
    run->pass = (uint32_t)params_count(&plan->params, "first_pass");
    sizes_choose(&run->screen);
    trial_prepare(&run->screen);
    for (enum screen_kernel i = 0; i < KERNEL_COUNT; i++)
        run->agreed[i].record =
            plan_keep(plan, run->screen.kernels[i].record_words * sizeof(uint32_t));
    plan->source = screen_source;
    params_choose(&plan->params, "seconds", sizes_default_seconds(plan));
}

/* Adds what every outcome has. */
static void add_coverage(struct screen *screen)
{
    struct plan *plan = screen->plan;
    /* A defect ends the run, perhaps before every kernel has had its turn. */
    size_t reached = units_reached(&screen->units, screen->units.kernels);
    json_add_number(plan->details, "compute_units_tested",
                    (double)MIN(reached, plan->traits->compute_units));
    json_add_number(plan->details, "compute_units", plan->traits->compute_units);
    json_add_text(plan->details, "unit_ids", screen->hardware_ids ? "hardware" : "group");
    json_add_number(plan->details, "operations_checked", screen->operations);
    size_t kinds = 0;
    for (enum screen_kernel i = 0; i < KERNEL_COUNT && screen->features; i++)
        kinds += screen->kernels[i].row_count;
    json_add_number(plan->details, "kinds_of_operation", (double)kinds);
    units_add_speeds(&screen->units, plan->details);
    if (!json_member(plan->details, "defects"))
        cJSON_AddArrayToObject(plan->details, "defects");
    if (compute_status(plan->compute) == RESULT_WRONG && !json_member(plan->details, "pattern"))
        json_add_text(plan->details, "pattern", "unclear");
}

/* Runs a trial, and fails the run unless all groups agree. */
static bool run_and_vote(struct screen *screen, const struct trial *trial)
{
    if (trial_run(screen, trial) && !judge_all_agree(screen, trial))
        diagnose(screen, trial, (struct topic){0});
    return plan_ok(screen->plan);
}

/* A kernel's part of the current pass. That of the caches is one sweep over their memory. */
static struct trial pass_trial(const struct run *run, enum screen_kernel kernel)
{
    const struct screen_sizes *sizes = &run->screen.sizes;
    unsigned turns = run->turns;
    if (kernel == KERNEL_local)
        turns = MAX(turns, sizes->local_steps);
    if (kernel == KERNEL_cache)
        turns = sizes->cache_words / 2 / sizes->group;
    return (struct trial){.kernel = kernel,
                          .pass = run->pass,
                          .turns = turns,
                          .families = ALL_FAMILIES,
                          .warp = ALL_WARPS,
                          .groups = run->screen.kernels[kernel].groups};
}

/* Many drivers finish compiling only at a kernel's first launch. That also shows whether the driver
 * gives more local memory than it reports; if not, the next variant asks for less. */
static void launch_each_once(struct run *run)
{
    struct plan *plan = run->screen.plan;
    double start_s = clock_now_s();
    for (enum screen_kernel i = 0; i < KERNEL_COUNT && plan_ok(plan); i++) {
        struct trial trial = pass_trial(run, i);
        trial.turns = 1;
        trial.families = 0;
        trial_run(&run->screen, &trial);
        if (i == KERNEL_local && compute_status(plan->compute) == RESULT_DRIVER_ERROR &&
            run->screen.sizes.local_words * sizeof(uint32_t) > plan->traits->local_bytes) {
            compute_reset(plan->compute);
            plan_fail(plan, RESULT_UNSUPPORTED, "the driver refused all of a unit's local memory");
        }
    }
    plan->build_s += clock_now_s() - start_s;
}

/* The turns of a pass: as many as the device's size calls for, unless a launch would be too long.
 * They follow the time smoothly, since a jump in them would show in the figure. */
static void choose_turns(struct run *run)
{
    struct plan *plan = run->screen.plan;
    unsigned most = params_find(&plan->params, "turns")->known ? 1 : sizes_most_turns(plan);
    struct trial trial = pass_trial(run, KERNEL_arithmetic);
    trial.pass -= trial.pass % 2; /* operands of any bits take longer */
    trial.turns = 1;
    /* One long launch may be the host's pause, so it takes two to settle on fewer turns. */
    for (unsigned long_launches = 0; trial.turns < most && long_launches < 2;) {
        double start_s = clock_now_s();
        if (!run_and_vote(&run->screen, &trial))
            return;
        double room = longest_launch_s / (clock_now_s() - start_s);
        long_launches += room < 2;
        trial.turns = (unsigned)fmin(fmax(trial.turns * fmin(room, TIMING_GROWTH), 1), most);
    }
    run->screen.units.count = 0; /* so few turns have not tested a unit */
    run->turns = (unsigned)params_choose(&plan->params, "turns", trial.turns);
}

static void keep_for_host(struct run *run, const struct trial *trial)
{
    struct agreed *agreed = &run->agreed[trial->kernel];
    if (trial_key(&run->screen, trial) & KEY_ANY_BITS)
        return;
    agreed->trial = *trial;
    memcpy(agreed->record, trial_record(&run->screen, trial, 0),
           run->screen.kernels[trial->kernel].record_words * sizeof(uint32_t));
}

static void launch(struct plan *plan)
{
    struct run *run = plan->state;
    plan->work = 0;
    for (enum screen_kernel i = 0; i < KERNEL_COUNT; i++) {
        struct trial trial = pass_trial(run, i);
        if (!run_and_vote(&run->screen, &trial))
            return;
        keep_for_host(run, &trial);
        plan->work += trial_operations(&run->screen, &trial);
    }
    run->pass++;
}

/* Holds what the groups agreed on against the host's reference. */
static void check_on_host(struct screen *screen, const struct trial *trial, const uint32_t *record)
{
    uint64_t budget = trial->kernel == KERNEL_arithmetic ? HOST_BUDGET : HOST_BUDGET / 8;
    struct topic refuted = judge_by_host(screen, trial, record, budget);
    if (!refuted.row)
        return;
    /* The records of a pass have since been overwritten, but for the one that all groups had. */
    size_t words = screen->kernels[trial->kernel].record_words;
    if (record != trial_record(screen, trial, 0)) {
        if (!trial_run(screen, trial))
            return;
        for (unsigned group = 0; group < trial->groups; group++)
            memcpy(screen->records + group * words + RECORD_SIGNATURES, record + RECORD_SIGNATURES,
                   (words - RECORD_SIGNATURES) * sizeof(uint32_t));
    }
    diagnose(screen, trial, refuted);
}

/* Launches more groups than there are units, until each unit has run this kernel. */
static void reach_every_unit(struct run *run, enum screen_kernel kernel)
{
    struct screen *screen = &run->screen;
    struct trial trial = pass_trial(run, kernel);
    for (unsigned i = 0; i < REACHING_TRIES && plan_ok(screen->plan); i++) {
        if (units_reached(&screen->units, 1U << kernel) >= screen->plan->traits->compute_units)
            return;
        unsigned groups = MIN(2 * trial.groups, screen->kernels[kernel].max_groups);
        trial.turns = MAX(trial.turns * trial.groups / groups, 1);
        trial.groups = groups;
        run_and_vote(screen, &trial);
    }
}

static void verify(struct plan *plan)
{
    struct run *run = plan->state;
    struct screen *screen = &run->screen;
    for (enum screen_kernel i = 0; i < KERNEL_COUNT; i++) {
        const struct agreed *agreed = &run->agreed[i];
        struct trial sample = pass_trial(run, i);
        unsigned turns = sample.turns;
        sample.pass -= sample.pass % 2; /* the host has no reference for operands of any bits */
        sample.turns = 1;
        for (unsigned j = 0; j < SAMPLES && plan_ok(plan); j++) {
            sample.first_turn = plan_key(plan) % turns;
            sample.warp = plan_key(plan) % (screen->kernels[i].group / screen->sizes.lanes);
            if (run_and_vote(screen, &sample))
                check_on_host(screen, &sample, trial_record(screen, &sample, 0));
        }
        if (plan_ok(plan) && agreed->trial.turns)
            check_on_host(screen, &agreed->trial, agreed->record);
        reach_every_unit(run, i);
    }
    size_t reached = units_reached(&screen->units, ALL_KERNELS);
    if (reached < plan->traits->compute_units)
        plan_fail(plan, RESULT_INCOMPLETE, "only %zu of %u compute units could be reached", reached,
                  plan->traits->compute_units);
}

static void measure_screen(struct plan *plan, struct result *result)
{
    struct run *run = plan->state;
    launch_each_once(run);
    if (plan_ok(plan))
        choose_turns(run);
    if (plan_ok(plan))
        measure(plan, result);
    add_coverage(&run->screen);
}

static const struct param_spec turns = {
    .name = "turns",
    .kind = PARAM_COUNT,
    .help = "Sets of operands for each work-item in a pass; by the device's speed",
    .min = 1,
    .max = 16384,
};
static const struct param_spec first_pass = {
    .name = "first_pass",
    .kind = PARAM_COUNT,
    .help = "The pass to start from, to replay a defect",
    .max = UINT32_MAX,
    .fallback = "0",
};

/* A depth is the newest compute capability whose instructions are used, and a width of 1 asks for
 * all of a unit's local memory. */
const struct workload screen_workload = {
    .info = {.name = "screen",
             .version = 1,
             .summary = "Finds a compute unit that computes wrongly, in any kind of operation",
             .unit = "OP/s",
             .params = PARAMS(&turns, &first_pass),
             .variants = VARIANTS(
                 {.name = "wgmma",
                  .needs = TRAIT_PTX | TRAIT_SM90A,
                  .group = 1024,
                  .width = 1,
                  .depth = 90},
                 {.name = "ptx", .needs = TRAIT_PTX, .group = 1024, .width = 1, .depth = 999},
                 {.name = "ptx_modest", .needs = TRAIT_PTX, .group = 1024, .depth = 80},
                 {.name = "mfma", .needs = TRAIT_MFMA, .group = 256},
                 {.name = "wmma", .needs = TRAIT_WMMA, .group = 256},
                 {.name = "xmx8", .needs = TRAIT_XMX8, .group = 256},
                 {.name = "xmx16", .needs = TRAIT_XMX16, .group = 256},
                 {.name = "cpu", .suits = TRAIT_CPU, .group = 16},
                 {.name = "portable", .group = 256})},
    .prepare = prepare,
    .launch = launch,
    .measure = measure_screen,
    .verify = verify,
};
