/* The host's side of the screen's table, with the rows that only a GPU has. */
#include "suites.h"

#include "bench/screen/operations.h"

#include <math.h>
#include <string.h>

static const struct screen_sizes sizes = {.group = 1024,
                                          .lanes = 32,
                                          .registers = MAX_REGISTERS,
                                          .local_words = 58080,
                                          .local_steps = 64,
                                          .cache_words = 1 << 24};

static struct site draw_site(uint32_t *state)
{
    return (struct site){.sizes = &sizes,
                         .key = draw(state, UINT32_MAX) & ~(uint32_t)KEY_ANY_BITS,
                         .item = draw(state, sizes.group),
                         .turn = draw(state, 8192)};
}

static const struct operation *operation_named(const char *kind)
{
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        for (const struct operation *row = screen_families[family].operations; row->kind; row++)
            if (strcmp(row->kind, kind) == 0)
                return row;
    ck_abort_msg("the table has no %s", kind);
    return NULL;
}

START_TEST(small_formats_round_to_the_nearest_and_ties_to_even)
{
    ck_assert(format_decode(&format_F16X2, 0x3555) == 0.333251953125);
    ck_assert(format_decode(&format_F16X2, 0x8001) == -0x1p-24);
    ck_assert(format_decode(&format_BF16X2, 0x4049) == 3.140625);
    ck_assert(format_decode(&format_E4M3X2, 0x01) == 0x1p-9);
    ck_assert(format_largest(&format_F16X2) == 65504);
    ck_assert_uint_eq(format_encode(&format_F16X2, 65520), 0x7c00);
    for (uint64_t bits = 0; bits < 0x7bff; bits++) {
        double value = format_decode(&format_F16X2, bits);
        double middle = (value + format_decode(&format_F16X2, bits + 1)) / 2;
        if (format_encode(&format_F16X2, -value) != (bits | 0x8000) ||
            format_encode(&format_F16X2, middle) != bits + bits % 2 ||
            format_encode(&format_F16X2, nextafter(middle, 0)) != bits)
            ck_abort_msg("at the half %#x", (unsigned)bits);
    }
}
END_TEST

/* A device may flush denormals, and its NaNs may have any bits, so the host must expect neither. */
START_TEST(no_single_or_double_result_is_left_open)
{
    uint32_t state = 0;
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        for (const struct operation *row = screen_families[family].operations; row->kind; row++) {
            const struct format *format = row->format;
            for (int i = 0; i < 500 && row->rule == RULE_REAL && format->bits >= 32; i++) {
                struct site at = draw_site(&state);
                double size = fabs(row->reference(&at, 0).value);
                if (size != 0 &&
                    !(size >= format_least_normal(format) && size <= format_largest(format)))
                    ck_abort_msg("%s gives %a", row->kind, size);
            }
        }
    }
}
END_TEST

START_TEST(results_take_both_values_in_every_bit)
{
    static const char *const kinds[] = {
        "fp32_add",    "fp32_multiply_add", "fp64_multiply", "fp64_divide",   "fp16_multiply_add",
        "bf16_add",    "int32_divide",      "fp32_divide",   "matrix_fp16",   "matrix_fp64",
        "matrix_int8", "wgmma_tf32",        "shuffle",       "register_file", "local_load_wide"};
    uint32_t state = 0;
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++) {
        const struct operation *row = operation_named(kinds[i]);
        struct words ones = {0};
        struct words zeros = {0};
        for (int j = 0; j < 500; j++) {
            struct site at = draw_site(&state);
            struct words result = operation_result(row, &at);
            for (unsigned word = 0; word < MAX_RESULT_WORDS; word++) {
                ones.word[word] |= result.word[word];
                zeros.word[word] |= ~result.word[word];
            }
        }
        for (unsigned word = 0; word < format_words(row->format); word++)
            ck_assert_msg((ones.word[word] & zeros.word[word]) == UINT32_MAX, "%s", row->kind);
    }
}
END_TEST

START_TEST(a_tolerance_allows_the_reference_and_not_its_negative)
{
    uint32_t state = 0;
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        for (const struct operation *row = screen_families[family].operations; row->kind; row++) {
            unsigned refused = 0;
            for (int i = 0; i < 40 && row->rule == RULE_NEAR; i++) {
                struct site at = draw_site(&state);
                struct words result = operation_result(row, &at);
                ck_assert_msg(operation_allows(row, &at, result), "%s", row->kind);
                result.word[(row->format->bits - 1) / 32] ^= 1U << (row->format->bits - 1) % 32;
                refused += !operation_allows(row, &at, result);
            }
            ck_assert_msg(row->rule != RULE_NEAR || refused >= 30, "%s with the wrong sign",
                          row->kind);
        }
    }
}
END_TEST

void add_screen_tests(TCase *tests)
{
    tcase_add_test(tests, small_formats_round_to_the_nearest_and_ties_to_even);
    tcase_add_test(tests, no_single_or_double_result_is_left_open);
    tcase_add_test(tests, results_take_both_values_in_every_bit);
    tcase_add_test(tests, a_tolerance_allows_the_reference_and_not_its_negative);
}
