#include "bench/screen/operations.h"

#include "base/mem.h"
#include "bench/screen/reference.h"

#include <math.h>
#include <stdlib.h>

#define HALF(word) unpack(&format_F16X2, word, element)
#define BFLOAT(word) unpack(&format_BF16X2, word, element)
#define RELATIVE(share) ((share)*fabs(value))
#define LANE (at->item % 32)

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses, *-type-promotion-in-math-fn, *-misplaced-widening-cast)
/* First a function for each row that has a reference. */
#define REFERENCE(kind, body)                                                                      \
    static struct answer reference_##kind(const struct site *at, unsigned element)                 \
    {                                                                                              \
        struct operands in = operands_at(at->key, at->item, at->turn);                             \
        (void)in;                                                                                  \
        (void)element;                                                                             \
        body                                                                                       \
    }
#define WHOLE(kind, feature, format, device, host)                                                 \
    REFERENCE(kind, return (struct answer){.bits = (uint64_t)(host)};)
#define REAL(kind, feature, format, device, host)                                                  \
    REFERENCE(kind, return (struct answer){.value = (host)};)
#define NEAR(kind, feature, format, device, host, allowed)                                         \
    REFERENCE(kind, double value = (host); return ((struct answer){.value = value, .error = (allowed)});)
#define VOTED(kind, feature, format, device)
#define CLEAN(kind, feature, format, device)
#define FAMILY_ROWS(name, rarity, cost) ROWS_##name
FAMILIES(FAMILY_ROWS)
#undef WHOLE
#undef REAL
#undef NEAR
#undef VOTED
#undef CLEAN

/* Then the rows themselves. */
#define ROW(name, needs, layout, judged, function)                                                 \
    {.kind = #name, .feature = FEATURE_##needs, .format = &format_##layout, .rule = judged,        \
     .reference = function},
#define WHOLE(kind, feature, format, ...) ROW(kind, feature, format, RULE_WHOLE, reference_##kind)
#define REAL(kind, feature, format, ...) ROW(kind, feature, format, RULE_REAL, reference_##kind)
#define NEAR(kind, feature, format, ...) ROW(kind, feature, format, RULE_NEAR, reference_##kind)
#define VOTED(kind, feature, format, device) ROW(kind, feature, format, RULE_VOTED, NULL)
#define CLEAN(kind, feature, format, device) ROW(kind, feature, format, RULE_CLEAN, NULL)
#define FAMILY_IN(owner, name, its_rarity, its_cost)                                               \
    [FAMILY_##name] = {.kernel = owner, .rarity = its_rarity, .cost = its_cost,                    \
                       .operations = (const struct operation[]){ROWS_##name {0}}},
#define IN_ARITHMETIC(...) FAMILY_IN(KERNEL_arithmetic, __VA_ARGS__)
#define IN_REGISTERS(...) FAMILY_IN(KERNEL_registers, __VA_ARGS__)
#define IN_LOCAL(...) FAMILY_IN(KERNEL_local, __VA_ARGS__)
#define IN_CACHE(...) FAMILY_IN(KERNEL_cache, __VA_ARGS__)
const struct family_info screen_families[FAMILY_COUNT] = {
    FAMILIES_arithmetic(IN_ARITHMETIC)
    FAMILIES_registers(IN_REGISTERS)
    FAMILIES_local(IN_LOCAL)
    FAMILIES_cache(IN_CACHE)
};
// NOLINTEND(bugprone-macro-parentheses, *-type-promotion-in-math-fn, *-misplaced-widening-cast)
// clang-format on

bool words_equal(struct words a, struct words b)
{
    return memcmp(a.word, b.word, sizeof a.word) == 0;
}

struct words operation_result(const struct operation *operation, const struct site *at)
{
    const struct format *format = operation->format;
    struct words result = {0};
    for (unsigned element = 0; element < format->elements; element++) {
        struct answer answer = operation->reference(at, element);
        format_set(format, result.word, element,
                   format->exponent_bits ? format_encode(format, answer.value) : answer.bits);
    }
    return result;
}

bool operation_allows(const struct operation *operation, const struct site *at, struct words got)
{
    const struct format *format = operation->format;
    double last_place = ldexp(2, (int)format->exponent_bits - (int)format->bits);
    for (unsigned element = 0; element < format->elements; element++) {
        struct answer answer = operation->reference(at, element);
        double error =
            fmax(answer.error, last_place * fabs(answer.value)) + format_least_normal(format);
        double value = format_decode(format, format_get(format, got.word, element));
        bool may_overflow = fabs(answer.value) + error > format_largest(format);
        if (!may_overflow && !(fabs(value - answer.value) <= error))
            return false;
    }
    return true;
}
