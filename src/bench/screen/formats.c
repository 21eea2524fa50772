#include "bench/screen/formats.h"

#include "base/mem.h"

#include <math.h>
#include <string.h>

const struct format format_U32 = {.elements = 1, .bits = 32};
const struct format format_U32X2 = {.elements = 2, .bits = 32};
const struct format format_U32X4 = {.elements = 4, .bits = 32};
const struct format format_U64 = {.elements = 1, .bits = 64};
const struct format format_F16X2 = {.elements = 2, .bits = 16, .exponent_bits = 5};
const struct format format_F16X4 = {.elements = 4, .bits = 16, .exponent_bits = 5};
const struct format format_F16X8 = {.elements = 8, .bits = 16, .exponent_bits = 5};
const struct format format_BF16X2 = {.elements = 2, .bits = 16, .exponent_bits = 8};
/* E4M3 has numbers where the others have infinities and NaNs, but no operand is that large. */
const struct format format_E4M3X2 = {.elements = 2, .bits = 8, .exponent_bits = 4};
const struct format format_E5M2X2 = {.elements = 2, .bits = 8, .exponent_bits = 5};
const struct format format_F32 = {.elements = 1, .bits = 32, .exponent_bits = 8};
const struct format format_F32X4 = {.elements = 4, .bits = 32, .exponent_bits = 8};
const struct format format_F64 = {.elements = 1, .bits = 64, .exponent_bits = 11};
const struct format format_F64X2 = {.elements = 2, .bits = 64, .exponent_bits = 11};

unsigned format_words(const struct format *format)
{
    return (format->elements * format->bits + 31) / 32;
}

static uint64_t low_bits(uint64_t bits, unsigned count)
{
    return count < 64 ? bits & ((1ULL << count) - 1) : bits;
}

uint64_t format_get(const struct format *format, const uint32_t *words, unsigned element)
{
    unsigned start = element * format->bits;
    if (format->bits == 64)
        return (uint64_t)words[start / 32 + 1] << 32 | words[start / 32];
    return low_bits(words[start / 32] >> start % 32, format->bits);
}

void format_set(const struct format *format, uint32_t *words, unsigned element, uint64_t bits)
{
    unsigned start = element * format->bits;
    words[start / 32] |= (uint32_t)(low_bits(bits, format->bits) << start % 32);
    if (format->bits == 64)
        words[start / 32 + 1] = (uint32_t)(bits >> 32);
}

static int fraction_bits(const struct format *format)
{
    return (int)(format->bits - format->exponent_bits) - 1;
}

static int bias(const struct format *format)
{
    return (int)low_bits(UINT64_MAX, format->exponent_bits - 1);
}

static uint64_t infinity_bits(const struct format *format)
{
    return low_bits(UINT64_MAX, format->exponent_bits) << fraction_bits(format);
}

double format_decode(const struct format *format, uint64_t bits)
{
    uint64_t size_bits = low_bits(bits, format->bits - 1);
    int exponent = MAX((int)(size_bits >> fraction_bits(format)), 1);
    uint64_t steps = size_bits - ((uint64_t)(exponent - 1) << fraction_bits(format));
    double size = ldexp((double)steps, exponent - bias(format) - fraction_bits(format));
    if (size_bits >= infinity_bits(format))
        size = size_bits == infinity_bits(format) ? INFINITY : NAN;
    return bits == size_bits ? size : -size;
}

uint64_t format_encode(const struct format *format, double value)
{
    uint64_t bits = 0;
    if (format->bits == 64) {
        memcpy(&bits, &value, sizeof bits);
        return bits;
    }
    if (format->bits == 32) {
        float single = (float)value;
        uint32_t word = 0;
        memcpy(&word, &single, sizeof word);
        return word;
    }
    int exponent = MAX(ilogb(value), 1 - bias(format));
    double steps = nearbyint(ldexp(fabs(value), fraction_bits(format) - exponent));
    bits = ((uint64_t)(exponent + bias(format) - 1) << fraction_bits(format)) + (uint64_t)steps;
    return MIN(bits, infinity_bits(format)) | (signbit(value) ? 1ULL << (format->bits - 1) : 0);
}

double format_least_normal(const struct format *format)
{
    return ldexp(1, 1 - bias(format));
}

double format_largest(const struct format *format)
{
    return format_decode(format, infinity_bits(format) - 1);
}
