/* How the results of the screen's operations lie in words. */
#pragma once

#include <stdint.h>

enum {
    MAX_RESULT_WORDS = 4
};

/* The first element is in the lowest bits of the first word. */
struct format {
    unsigned elements;
    unsigned bits;          /* of one element */
    unsigned exponent_bits; /* 0 for an integer */
};

extern const struct format format_U32, format_U32X2, format_U32X4, format_U64, format_F16X2,
    format_F16X4, format_F16X8, format_BF16X2, format_E4M3X2, format_E5M2X2, format_F32,
    format_F32X4, format_F64, format_F64X2;

unsigned format_words(const struct format *format);

/* The bits of one element. Setting them needs zeros in their place. */
uint64_t format_get(const struct format *format, const uint32_t *words, unsigned element);
void format_set(const struct format *format, uint32_t *words, unsigned element, uint64_t bits);

/* For real formats. Encoding rounds to the nearest, and ties to even. */
double format_decode(const struct format *format, uint64_t bits);
uint64_t format_encode(const struct format *format, double value);
double format_least_normal(const struct format *format);
double format_largest(const struct format *format);
