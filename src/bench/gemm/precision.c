#include "bench/gemm/precision.h"

#include <string.h>

const char *const precision_names[] = {"fp32", "fp64", "fp16", "bf16", "tf32", "fp8", "int8", NULL};

/* `rounding` is twice the most that rounding to the nearest can lose. fp8 has the wide `summing`
 * because NVIDIA's units keep only about 14 bits of its sums. */
static const struct precision precisions[PRECISION_COUNT] = {
    {.id = PRECISION_FP32,
     .operands = FORMAT_F32,
     .sums = FORMAT_F32,
     .results = FORMAT_F32,
     .summing = 1e-6},
    {.id = PRECISION_FP64,
     .operands = FORMAT_F64,
     .sums = FORMAT_F64,
     .results = FORMAT_F64,
     .mma_capability = 80,
     .summing = 1e-14},
    {.id = PRECISION_FP16,
     .operands = FORMAT_F16,
     .sums = FORMAT_F32,
     .results = FORMAT_F16,
     .mma_capability = 80,
     .rounding = 1e-3,
     .summing = 1e-5,
     .cuts_sums = true},
    {.id = PRECISION_BF16,
     .operands = FORMAT_BF16,
     .sums = FORMAT_F32,
     .results = FORMAT_BF16,
     .mma_capability = 80,
     .rounding = 8e-3,
     .summing = 1e-5,
     .cuts_sums = true},
    {.id = PRECISION_TF32,
     .operands = FORMAT_TF32,
     .sums = FORMAT_F32,
     .results = FORMAT_F32,
     .mma_capability = 80,
     .summing = 1e-5,
     .cuts_sums = true},
    {.id = PRECISION_FP8,
     .operands = FORMAT_E4M3,
     .sums = FORMAT_F32,
     .results = FORMAT_BF16,
     .mma_capability = 89,
     .rounding = 8e-3,
     .summing = 1e-3,
     .cuts_sums = true},
    {.id = PRECISION_INT8,
     .operands = FORMAT_S8,
     .sums = FORMAT_S32,
     .results = FORMAT_S32,
     .mma_capability = 80},
};

static const struct {
    const char *name;
    unsigned bytes;
} formats[] = {
    [FORMAT_F32] = {"F32", 4},   [FORMAT_F64] = {"F64", 8},   [FORMAT_F16] = {"F16", 2},
    [FORMAT_BF16] = {"BF16", 2}, [FORMAT_TF32] = {"TF32", 4}, [FORMAT_E4M3] = {"E4M3", 1},
    [FORMAT_S8] = {"S8", 1},     [FORMAT_S32] = {"S32", 4},
};

const struct precision *precision_read(const struct params *params, enum precision_id first)
{
    return &precisions[first + params_count(params, "precision")];
}

void precision_define(struct plan *plan, const struct precision *precision)
{
    plan_define(plan, "OPERANDS=%s", formats[precision->operands].name);
    plan_define(plan, "SUMS=%s", formats[precision->sums].name);
    plan_define(plan, "RESULTS=%s", formats[precision->results].name);
    plan_define(plan, "OPERAND_BYTES=%u", format_bytes(precision->operands));
    plan_define(plan, "RESULT_BYTES=%u", format_bytes(precision->results));
    plan_define(plan, "COMPUTE_CAPABILITY=%u", plan->traits->compute_capability);
    /* Only the variants for matrix units need anything of a device. */
    plan->exceeds_power_cap = precision->id > PRECISION_FP64 && plan->variant->needs;
}

bool precision_has_mma(const struct plan *plan, const struct precision *precision)
{
    return precision->mma_capability &&
           plan->traits->compute_capability >= precision->mma_capability;
}

unsigned format_bytes(unsigned format)
{
    return formats[format].bytes;
}

static double value_of_bits(unsigned format, uint32_t bits)
{
    return format == FORMAT_S32 ? (double)(int32_t)bits : format_value(format, bits);
}

double format_read(unsigned format, const void *numbers, uint64_t index)
{
    const char *number = (const char *)numbers + index * format_bytes(format);
    if (format == FORMAT_F64) {
        double value = 0;
        memcpy(&value, number, sizeof value);
        return value;
    }
    uint32_t bits = 0;
    memcpy(&bits, number, format_bytes(format));
    return value_of_bits(format, bits);
}

double format_random_value(unsigned format, uint32_t word)
{
    return format == FORMAT_F64 ? format_random_double(word)
                                : value_of_bits(format, format_random(format, word));
}
