/* matrix: the peak of the matrix units (kernels/matrix.cl). */
#include "bench/gemm/precision.h"

#include "base/mem.h"
#include "bench/verify.h"

#include <math.h>
#include <stdlib.h>

EMBED_KERNELS(units_source, PRECISION_FILES KERNEL_FILE("matrix_units.cl"));
EMBED_KERNELS(matrix_source, KERNEL_FILE("matrix.cl"));
EMBED_KERNELS(matrix_wgmma_source, KERNEL_FILE("matrix_wgmma.cl") KERNEL_FILE("matrix.cl"));

enum unit_id {
    UNIT_WGMMA,
    UNIT_MFMA,
    UNIT_WMMA,
    UNIT_XMX8,
    UNIT_XMX16,
    UNIT_MMA,
    UNIT_COUNT,
};

/* The depth is how many instructions' sums a team holds. */
static const struct variant variants[UNIT_COUNT + 1] = {
    [UNIT_WGMMA] = {"wgmma", TRAIT_PTX80 | TRAIT_SM90A, .group = 256, .width = 1, .depth = 1},
    [UNIT_MFMA] = {"mfma", TRAIT_MFMA, .group = 256, .width = 1, .depth = 8},
    [UNIT_WMMA] = {"wmma", TRAIT_WMMA, .group = 256, .width = 1, .depth = 4},
    [UNIT_XMX8] = {"xmx8", TRAIT_XMX8, .group = 64, .width = 1, .depth = 4},
    [UNIT_XMX16] = {"xmx16", TRAIT_XMX16, .group = 64, .width = 1, .depth = 4},
    [UNIT_MMA] = {"ptx", TRAIT_PTX80, .group = 256, .width = 1, .depth = 8},
};

enum {
    COMMON_PRECISIONS = 1 << PRECISION_FP16 | 1 << PRECISION_BF16 | 1 << PRECISION_INT8,
    NARROW_PRECISIONS = COMMON_PRECISIONS | 1 << PRECISION_TF32 | 1 << PRECISION_FP8,
    ALL_PRECISIONS = NARROW_PRECISIONS | 1 << PRECISION_FP64,
};

/* What a team multiplies in one round, for each of its depth (kernels/matrix_units.cl). */
static const struct unit {
    const char *definition;
    unsigned precisions; /* a bit for each precision_id */
    unsigned team;
    unsigned rows;
    unsigned columns;
    unsigned k_bytes; /* or 0, where it has 16 terms of any size */
    unsigned rounds;
    unsigned teams; /* that keep one compute unit busy */
} units[UNIT_COUNT] = {
    [UNIT_WGMMA] = {"UNIT_WGMMA", NARROW_PRECISIONS, .team = 128, .rows = 64, .columns = 256,
                    .k_bytes = 128, .rounds = 8, .teams = 2},
    [UNIT_MFMA] = {"UNIT_MFMA", ALL_PRECISIONS, .team = 64, .rows = 16, .columns = 16,
                   .k_bytes = 32, .rounds = 32, .teams = 8},
    [UNIT_WMMA] = {"UNIT_WMMA", COMMON_PRECISIONS, .team = 32, .rows = 16, .columns = 16,
                   .rounds = 32, .teams = 16},
    [UNIT_XMX8] = {"UNIT_XMX8", COMMON_PRECISIONS, .team = 8, .rows = 8, .columns = 8,
                   .k_bytes = 32, .rounds = 32, .teams = 8},
    [UNIT_XMX16] = {"UNIT_XMX16", COMMON_PRECISIONS, .team = 16, .rows = 8, .columns = 16,
                    .k_bytes = 32, .rounds = 32, .teams = 8},
    [UNIT_MMA] = {"UNIT_MMA", ALL_PRECISIONS, .team = 32, .rows = 16, .columns = 8, .k_bytes = 32,
                  .rounds = 32, .teams = 16},
};

/* What one work-item leaves. */
struct outcome {
    uint32_t total[2]; /* of its last sums, in their format */
    uint32_t checksum; /* of their bits */
    uint32_t history;  /* a hash of the checksums of all repeats */
};

struct matrix {
    const struct unit *unit;
    const struct precision *precision;
    uint32_t key;
    uint64_t repeats;
    uint64_t items;
    uint64_t a_entries;
    uint64_t uses; /* of an entry of A, in one repeat */
    struct array *outcomes;
};

/* From 9.0 to 11, the compiler makes mma on fp8 out of fp16 products and separate additions. It
 * then sees that the products repeat, and leaves most of them out. */
static bool has_true_mma(const struct plan *plan, const struct precision *precision)
{
    unsigned capability = plan->traits->compute_capability;
    return precision_has_mma(plan, precision) &&
           !(precision->id == PRECISION_FP8 && capability >= 90 && capability < 120);
}

static bool can_run(struct plan *plan, const struct matrix *matrix)
{
    const struct precision *precision = matrix->precision;
    if (!(matrix->unit->precisions & 1U << precision->id) ||
        (matrix->unit == &units[UNIT_MMA] && !has_true_mma(plan, precision)))
        return plan_fail(plan, RESULT_UNSUPPORTED, "the %s variant has no %s on this device",
                         plan->variant->name, precision_names[precision->id]);
    if (plan->group < matrix->unit->team)
        return plan_fail(plan, RESULT_UNSUPPORTED, "the matrix units need groups of %u work-items",
                         matrix->unit->team);
    return true;
}

static void prepare(struct plan *plan)
{
    struct matrix *matrix = plan_state(plan, sizeof *matrix);
    const struct unit *unit = &units[plan->variant - variants];
    matrix->unit = unit;
    matrix->precision = precision_read(&plan->params, PRECISION_FP64);
    if (!can_run(plan, matrix))
        return;
    uint64_t teams =
        (uint64_t)params_choose(&plan->params, "n", plan->traits->compute_units * unit->teams);
    uint64_t groups = divide_up(teams * unit->team, plan->group);
    unsigned terms = unit->k_bytes ? unit->k_bytes / format_bytes(matrix->precision->operands) : 16;
    matrix->key = plan_key(plan);
    matrix->repeats = params_count(&plan->params, "repeats");
    matrix->items = groups * plan->group;
    matrix->a_entries = unit->rows * terms;
    matrix->uses = unit->columns * plan->depth * unit->rounds;
    matrix->outcomes = plan_output(plan, ELEMENT_U32, matrix->items * sizeof(struct outcome) / 4);

    teams = matrix->items / unit->team;
    plan->work = 2 * (double)(matrix->a_entries * matrix->uses) * (double)(teams * matrix->repeats);
    plan->extra_source = units_source;
    plan->source = matrix_source;
    precision_define(plan, matrix->precision);
    plan_define(plan, "%s -DROUNDS=%u", unit->definition, unit->rounds);
    if (unit == &units[UNIT_WGMMA]) {
        plan->source = matrix_wgmma_source;
        plan_define(plan, COMPUTE_SM90A " -DWGMMA_N=%u -DX_BY_K -DY_BY_K", unit->columns);
    }
    plan_step(plan, PHASE_TIMED, "matrix", groups,
              ARGS(ARRAY(matrix->outcomes), UINT(matrix->key), UINT(matrix->repeats), UINT(0)));
}

/* The entries of B average 1/4, or 32 as integers, over each pair of columns. */
static struct expected expected_total(const struct matrix *matrix)
{
    const struct precision *precision = matrix->precision;
    double factor = (double)matrix->uses * (precision->id == PRECISION_INT8 ? 32 : 0.25);
    /* AMD's fp8 has an exponent bias of 8, not 7, so the same bits stand for half as much. */
    if (matrix->unit == &units[UNIT_MFMA] && precision->id == PRECISION_FP8)
        factor /= 4;
    struct expected total = {0};
    for (uint32_t i = 0; i < matrix->a_entries; i++) {
        double entry = format_random_value(precision->operands, random_word(matrix->key, i, 0));
        total.value += entry * factor;
        total.scale += fabs(entry) * factor;
    }
    return total;
}

/* The first team is held against the host: in its total, and in having made the same sums in each
 * repeat. */
static void verify_first_team(struct plan *plan, const struct outcome *outcomes)
{
    const struct matrix *matrix = plan->state;
    double total = 0;
    for (unsigned lane = 0; lane < matrix->unit->team; lane++) {
        uint32_t history = 0;
        for (uint64_t repeat = 0; repeat < matrix->repeats; repeat++)
            history = random_word(outcomes[lane].checksum, history, 0);
        verify_value(plan, lane, outcomes[lane].history, exactly(history), 0);
        total += format_read(matrix->precision->sums, outcomes[lane].total, 0);
    }
    verify_value(plan, 0, total, expected_total(matrix), matrix->precision->summing);
}

static void verify(struct plan *plan)
{
    const struct matrix *matrix = plan->state;
    struct outcome *outcomes = verify_fetch(plan, matrix->outcomes);
    verify_first_team(plan, outcomes);
    for (uint64_t item = matrix->unit->team; item < matrix->items && plan_ok(plan); item++) {
        const struct outcome *own = &outcomes[item];
        const struct outcome *first = &outcomes[item % matrix->unit->team];
        verify_value(plan, item, own->history, exactly(first->history), 0);
        verify_value(plan, item, own->checksum, exactly(first->checksum), 0);
        verify_value(plan, item, own->total[0], exactly(first->total[0]), 0);
        verify_value(plan, item, own->total[1], exactly(first->total[1]), 0);
    }
    free(outcomes);
}

static const struct param_spec teams_param = {
    "n", PARAM_COUNT, "Teams of work-items that share an instruction, rounded up to whole groups",
    .min = 1, .max = 1 << 20};
static const struct param_spec repeats_param = {
    "repeats", PARAM_COUNT,  "Times that each team makes its products",
    .min = 1,  .max = 16384, .fallback = "256"};
static const struct param_spec precision_param = {"precision", PARAM_CHOICE, "The operands' type",
                                                  .fallback = "fp16",
                                                  .choices = &precision_names[PRECISION_FP64]};

const struct workload matrix_workload = {
    .info = {"matrix", 2, "Peak of the matrix units, on random operands", "FLOP/s",
             .params = PARAMS(&teams_param, &repeats_param, &precision_param), .variants = variants,
             .bound = {BOUND_MATRIX}},
    .prepare = prepare,
    .verify = verify,
};
