#include "bench/gemm/comparison.h"

#include "base/mem.h"
#include "bench/stage.h"
#include "bench/verify.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STRETCH = 4096,        /* elements, or blocks of 16 bytes, for one group */
    WHOLE_TERMS = 1 << 21, /* up to which the host computes all of D */
    SAMPLES = 32,
    SAMPLE_LENGTH = 4,
    CHUNK_ELEMENTS = 1 << 20, /* fetched at a time */
};

/* Odd wherever it can be, so that it is no multiple of a tile's side. */
static uint64_t roll_of(uint64_t extent)
{
    return (extent / 2 | 1) % extent;
}

static struct step *add_moving_step(struct plan *plan, const char *name,
                                    const struct matrix *matrix, uint64_t down, uint64_t across,
                                    struct arg last)
{
    return plan_step(plan, PHASE_SETUP, name, divide_up(matrix->rows * matrix->columns, STRETCH),
                     ARGS(ARRAY(matrix->array), UINT(matrix->rows), UINT(matrix->columns),
                          UINT(down), UINT(across), last));
}

static void add_fills(struct plan *plan, const struct product *product, uint64_t m_roll,
                      uint64_t n_roll)
{
    add_moving_step(plan, "gemm_fill", &product->a, product->trans_a ? 0 : m_roll,
                    product->trans_a ? m_roll : 0, UINT(product->a.key));
    add_moving_step(plan, "gemm_fill", &product->b, product->trans_b ? n_roll : 0,
                    product->trans_b ? 0 : n_roll, UINT(product->b.key));
    if (product->beta)
        add_moving_step(plan, "gemm_fill_c", &product->c, m_roll, n_roll, UINT(product->c.key));
}

void comparison_add_first_steps(struct plan *plan, struct product *product)
{
    plan_define(plan, "STRETCH=%d%s", STRETCH, product->beta ? " -DHAS_C" : "");
    add_fills(plan, product, roll_of(product->m), roll_of(product->n));
}

void comparison_add_last_steps(struct plan *plan, struct product *product)
{
    const struct matrix *d = &product->d;
    product->keeping = add_moving_step(plan, "gemm_copy", d, roll_of(product->m),
                                       roll_of(product->n), ARRAY(product->twin.array));
    add_fills(plan, product, 0, 0);
    uint64_t groups = divide_up(array_bytes(d->array) / 16, STRETCH);
    product->agreement = plan_output(plan, ELEMENT_U32, 1 + groups);
    product->comparing = plan_step(plan, PHASE_VERIFY, "gemm_compare", groups,
                                   ARGS(ARRAY(d->array), ARRAY(product->twin.array), UINT(d->rows),
                                        UINT(d->columns), ARRAY(product->agreement)));
}

void comparison_add_copy_of_c(struct plan *plan, const struct product *product)
{
    const struct matrix *c = &product->c;
    product_step(plan, "gemm_copy", divide_up(c->rows * c->columns, STRETCH),
                 ARGS(ARRAY(c->array), UINT(c->rows), UINT(c->columns), UINT(0), UINT(0),
                      ARRAY(product->d.array)));
}

static double input_value(const struct matrix *matrix, uint64_t row, uint64_t column,
                          bool transposed)
{
    uint64_t at = transposed ? column * matrix->columns + row : row * matrix->columns + column;
    return format_random_value(matrix->format,
                               random_word(matrix->key, (uint32_t)at, (uint32_t)(at >> 32)));
}

static double tolerance_of(const struct precision *precision)
{
    return precision->rounding ? precision->rounding : precision->summing;
}

/* `size` is the sum of the terms' sizes. */
static struct expected with_allowance(const struct product *product, double value, double size)
{
    const struct precision *precision = product->precision;
    /* Each cut loses a share of the partial sum, which grows as the root of the terms' number. */
    double growth = precision->cuts_sums ? 1 + sqrt((double)product->k) / 32 : 1;
    /* A device may flush a subnormal result to zero. */
    double least = precision->results == FORMAT_F16 ? 0x1p-14 : 0x1p-126;
    double allowed = precision->rounding * fabs(value) + precision->summing * growth * size + least;
    return (struct expected){.value = value, .scale = allowed / tolerance_of(precision)};
}

static struct expected reference(const struct product *product, uint64_t index)
{
    uint64_t row = index / product->n;
    uint64_t column = index % product->n;
    double sum = 0;
    double size = 0;
    for (uint64_t p = 0; p < product->k; p++) {
        double term = input_value(&product->a, row, p, product->trans_a) *
                      input_value(&product->b, p, column, product->trans_b);
        sum += term;
        size += fabs(term);
    }
    double rest = product->beta ? product->beta * input_value(&product->c, row, column, false) : 0;
    if (product->precision->results == FORMAT_S32) /* it wraps around */
        return exactly((int32_t)(uint32_t)((int64_t)product->alpha * (int64_t)sum + (int64_t)rest));
    return with_allowance(product, product->alpha * sum + rest,
                          fabs(product->alpha) * size + fabs(rest));
}

static void read_elements(struct plan *plan, const struct matrix *matrix, uint64_t first,
                          uint64_t count, void *out)
{
    uint64_t size = format_bytes(matrix->format);
    compute_read(plan->compute, matrix->array->memory, first * size, count * size, out);
}

/* The first sample and the last are the ends. */
static uint64_t sample_start(uint32_t key, unsigned sample, uint64_t last_start)
{
    uint64_t random = (uint64_t)random_word(key, sample, 0) << 32 | random_word(key, sample, 1);
    return sample == 0 ? 0 : sample == SAMPLES - 1 ? last_start : random % (last_start + 1);
}

static void check_samples(struct plan *plan, const struct product *product)
{
    uint64_t count = product->m * product->n;
    bool whole = count <= MAX(WHOLE_TERMS / product->k, SAMPLES * SAMPLE_LENGTH);
    unsigned samples = whole ? 1 : SAMPLES;
    uint64_t length = whole ? count : SAMPLE_LENGTH;
    uint64_t sample_bytes = length * format_bytes(product->d.format);
    uint32_t key = plan_key(plan);
    char *elements = mem_alloc(samples * sample_bytes);
    for (unsigned i = 0; i < samples; i++)
        read_elements(plan, &product->d, sample_start(key, i, count - length), length,
                      elements + i * sample_bytes);
    stage_wait(plan, NULL);
    uint64_t between_beats = divide_up(1 << 15, product->k);
    for (uint64_t i = 0; i < samples * length && (i % between_beats || plan_beat(plan)); i++) {
        uint64_t index = sample_start(key, (unsigned)(i / length), count - length) + i % length;
        verify_value(plan, index, format_read(product->d.format, elements, i),
                     reference(product, index), tolerance_of(product->precision));
    }
    free(elements);
}

/* The elements in which D is not its twin, and the first of them. */
struct differences {
    uint64_t count;
    uint64_t index;
    double own;
    double twin;
};

/* Where the order may vary, each of the two may be off by the tolerance of the largest sum. */
static bool is_excused(const struct product *product, double own, double twin)
{
    double size = fabs(product->alpha) * (double)product->k + fabs(product->beta);
    return product->order_may_vary && fabs(own - twin) <= 2 * product->precision->summing * size;
}

static struct differences find_differences(struct plan *plan, const struct product *product)
{
    uint64_t count = product->m * product->n;
    unsigned format = product->d.format;
    size_t size = format_bytes(format);
    char *own = mem_alloc(MIN(count, CHUNK_ELEMENTS) * size);
    char *twin = mem_alloc(MIN(count, CHUNK_ELEMENTS) * size);
    struct differences found = {0};
    for (uint64_t first = 0; first < count && plan_ok(plan); first += CHUNK_ELEMENTS) {
        uint64_t length = MIN(count - first, CHUNK_ELEMENTS);
        read_elements(plan, &product->d, first, length, own);
        read_elements(plan, &product->twin, first, length, twin);
        stage_wait(plan, NULL);
        for (uint64_t i = 0; i < length && plan_ok(plan); i++) {
            if (memcmp(own + i * size, twin + i * size, size) == 0 ||
                is_excused(product, format_read(format, own, i), format_read(format, twin, i)))
                continue;
            if (!found.count)
                found = (struct differences){.index = first + i,
                                             .own = format_read(format, own, i),
                                             .twin = format_read(format, twin, i)};
            found.count++;
        }
        /* A sign of life, but no cancellation, which would hide a wrong result. */
        plan->heartbeat(plan->heartbeat_context, plan->progress, false);
    }
    free(own);
    free(twin);
    return found;
}

/* Either of the two may be the wrong one. The host takes it to be the further from its own value.
 */
static void report(struct plan *plan, const struct product *product,
                   const struct differences *found)
{
    double hosts = reference(product, found->index).value;
    bool twin_is_wrong = isnan(found->twin) || fabs(found->twin - hosts) > fabs(found->own - hosts);
    double got = twin_is_wrong ? found->twin : found->own;
    double expected = twin_is_wrong ? found->own : found->twin;
    plan_fail(
        plan, RESULT_WRONG,
        "output %" PRIu64
        " is %.17g in one computation of the product and %.17g in another; the host has %.17g",
        found->index, got, expected, hosts);
    verify_report(plan, found->count, found->index, expected, got);
}

void comparison_check_twin(struct plan *plan, const struct product *product)
{
    uint32_t *agreement = verify_fetch(plan, product->agreement);
    bool agree = agreement[0] == POISON;
    uint64_t absent = 0;
    for (uint64_t i = 1; i < product->agreement->count; i++)
        absent += agreement[i] != 0;
    free(agreement);
    if (absent)
        plan_fail(plan, RESULT_WRONG,
                  "%" PRIu64 " work-groups did not compare their part of the product", absent);
    if (agree || !plan_ok(plan))
        return;
    struct differences found = find_differences(plan, product);
    if (found.count)
        report(plan, product, &found);
    else if (!product->order_may_vary)
        plan_fail(plan, RESULT_WRONG,
                  "the device saw two computations of the product differ, and the host does not");
}

void comparison_verify(struct plan *plan)
{
    const struct product *product = plan->state;
    comparison_check_twin(plan, product);
    if (plan_ok(plan))
        check_samples(plan, product);
}
