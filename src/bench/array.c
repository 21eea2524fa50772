/* Arrays and their elements, as the host sees them (plan.h). */
#include "bench/plan.h"

#include <math.h>
#include <string.h>

size_t element_bytes(enum element element)
{
    return element == ELEMENT_F16 ? 2 : element == ELEMENT_F64 ? 8 : 4;
}

static double half_value(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double size = exponent == 31 ? NAN
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits & 0x8000 ? -size : size;
}

double element_value(enum element element, const void *elements, uint64_t index)
{
    switch (element) {
    case ELEMENT_F16:
        return half_value(((const uint16_t *)elements)[index]);
    case ELEMENT_F32:
        return ((const float *)elements)[index];
    case ELEMENT_F64:
        return ((const double *)elements)[index];
    default:
        return ((const uint32_t *)elements)[index];
    }
}

uint64_t array_bytes(const struct array *array)
{
    return round_up(array->count * element_bytes(array->element), 16);
}

double array_value(const struct array *array, uint64_t index)
{
    if (array->fill == FILL_RAMP)
        return ramp_word(array->key, (uint32_t)index);
    uint32_t word = random_word(array->key, (uint32_t)index, (uint32_t)(index >> 32));
    if (array->fill == FILL_WORDS)
        return word;
    return random_real(word, array->fill, array->low, array->range);
}

/* The compiler's own vectors, as it would go through these loops one word at a time. */
typedef uint32_t block __attribute__((vector_size(16)));

static block first_block(uint32_t key)
{
    return (block){ramp_word(key, 0), ramp_word(key, 1), ramp_word(key, 2), ramp_word(key, 3)};
}

void array_write_ramp(uint32_t *words, uint64_t count, uint32_t key)
{
    uint32_t rise = ramp_word(key, 4) - ramp_word(key, 0);
    block ramp = first_block(key);
    for (uint64_t i = 0; i < count; i += 4, ramp += rise)
        memcpy(words + i, &ramp, sizeof ramp);
}

bool array_is_ramp(const uint32_t *words, uint64_t count, uint32_t key)
{
    uint32_t rise = ramp_word(key, 4) - ramp_word(key, 0);
    block ramp = first_block(key);
    block differences = {0};
    for (uint64_t i = 0; i < count; i += 4, ramp += rise) {
        block found;
        memcpy(&found, words + i, sizeof found);
        differences |= found ^ ramp;
    }
    return !(differences[0] | differences[1] | differences[2] | differences[3]);
}
