/* What the host knows of an array without reading it (plan.h). */
#include "bench/plan.h"

size_t element_bytes(enum element element)
{
    return element == ELEMENT_F16 ? 2 : element == ELEMENT_F64 ? 8 : 4;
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
