#include "bench/screen/reference.h"

#include <math.h>

enum {
    WARP = 32
};

double unpack(const struct format *format, uint32_t word, unsigned element)
{
    return format_decode(format, format_get(format, &word, element));
}

static int32_t signed_element(uint32_t word, unsigned bits, unsigned element)
{
    return (int32_t)(word << (32 - bits * (element + 1))) >> (32 - bits);
}

uint32_t dot_product(uint32_t a, uint32_t b, unsigned bits)
{
    int32_t sum = 0;
    for (unsigned i = 0; i < 32 / bits; i++)
        sum += signed_element(a, bits, i) * signed_element(b, 8, i);
    return (uint32_t)sum;
}

uint32_t reverse_bits(uint32_t word)
{
    uint32_t reversed = 0;
    for (unsigned i = 0; i < 32; i++)
        reversed |= (word >> i & 1) << (31 - i);
    return reversed;
}

uint64_t multiply_high(uint64_t a, uint64_t b)
{
    uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
    uint64_t middle = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
    uint64_t other_middle = (a & UINT32_MAX) * (b >> 32) + (middle & UINT32_MAX);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (other_middle >> 32);
}

uint32_t pick_bytes(uint64_t bytes, uint32_t selector)
{
    uint32_t picked = 0;
    for (unsigned i = 0; i < 4; i++)
        picked |= (uint32_t)(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return picked;
}

struct operands lane_operands(const struct site *at, unsigned lane)
{
    return operands_at(at->key, at->item / WARP * WARP + lane, at->turn);
}

uint32_t ballot(const struct site *at, uint32_t limit)
{
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < WARP; lane++)
        lanes |= lane_operands(at, lane).a < limit ? 1U << lane : 0;
    return lanes;
}

uint32_t lane_sum(const struct site *at)
{
    uint32_t sum = 0;
    for (unsigned lane = 0; lane < WARP; lane++)
        sum += lane_operands(at, lane).a;
    return sum;
}

uint32_t local_word(const struct site *at, unsigned run, unsigned offset)
{
    const struct screen_sizes *sizes = at->sizes;
    unsigned index =
        local_index(at->item, at->turn, sizes->group, sizes->local_steps, sizes->local_words);
    return memory_word(at->key, at->turn / sizes->local_steps, index / run * run + offset);
}

uint32_t l1_word(const struct site *at)
{
    return memory_word(at->key, 0, l1_index(at->item, at->turn, at->sizes->cache_words));
}

uint32_t l2_word(const struct site *at, unsigned element)
{
    unsigned first = l2_index(at->item, at->turn, at->sizes->group, at->sizes->cache_words);
    return memory_word(at->key, 0, first + element);
}

/* A factor in one of a lane's words, counted from its operand `a`. */
static double factor(struct operands in, enum product_input input, unsigned word, unsigned element)
{
    const uint32_t words[] = {in.a, in.b, in.c, in.d, in.e, in.f};
    switch (input) {
    case PRODUCT_FP16:
        return unpack(&format_F16X2, HALVES(words[word]), element);
    case PRODUCT_FP16_SUMS:
        return unpack(&format_F16X2, SMALL_HALVES(words[word]), element);
    case PRODUCT_BF16:
        return unpack(&format_BF16X2, BFLOATS(words[word]), element);
    case PRODUCT_TF32:
        return ADDEND(words[word]);
    case PRODUCT_E4M3:
        return unpack(&format_E4M3X2, QUARTERS(words[word]), element);
    case PRODUCT_E5M2:
        return unpack(&format_E5M2X2, QUARTERS(words[word]), element);
    case PRODUCT_INT8:
        return signed_element(words[word], 8, element);
    case PRODUCT_FP64:
        return word < 4 ? DA : DB;
    }
    return NAN;
}

/* What the product is added to. */
static double addend(struct operands in, enum product_input input, unsigned element)
{
    const uint32_t words[] = {in.a, in.b, in.c, in.d};
    switch (input) {
    case PRODUCT_FP16_SUMS:
        return factor(in, input, element / 2, element % 2);
    case PRODUCT_INT8:
        return words[element];
    case PRODUCT_FP64:
        return element ? DA : DC;
    default:
        return ADDEND(words[element]);
    }
}

/* The layout is that of PTX's mma: four lanes share a row of A and a column of B. Words 0 and 2
 * hold the upper rows of A, words 1 and 3 the lower, and words 4 and 5 hold B. */
static struct matrix_entry multiply(const struct site *at, const struct site *b_at, double start,
                                    unsigned element, enum product_input input)
{
    static const struct {
        unsigned words;    /* of a row or a column, in one lane */
        unsigned elements; /* in a word */
    } layouts[] = {
        [PRODUCT_FP16] = {.words = 2, .elements = 2},
        [PRODUCT_FP16_SUMS] = {.words = 1, .elements = 2},
        [PRODUCT_BF16] = {.words = 2, .elements = 2},
        [PRODUCT_TF32] = {.words = 2, .elements = 1},
        [PRODUCT_FP64] = {.words = 1, .elements = 1},
        [PRODUCT_INT8] = {.words = 2, .elements = 4},
        [PRODUCT_E4M3] = {.words = 2, .elements = 4},
        [PRODUCT_E5M2] = {.words = 2, .elements = 4},
    };
    unsigned lane = at->item % WARP;
    unsigned column = lane % 4 * 2 + element % 2;
    struct matrix_entry entry = {.sum = start, .size = fabs(start)};
    for (unsigned sharer = 0; sharer < 4; sharer++) {
        struct operands a = lane_operands(at, lane / 4 * 4 + sharer);
        struct operands b = lane_operands(b_at, column * 4 + sharer);
        for (unsigned word = 0; word < layouts[input].words; word++) {
            for (unsigned i = 0; i < layouts[input].elements; i++) {
                double term =
                    factor(a, input, 2 * word + element / 2, i) * factor(b, input, 4 + word, i);
                entry.sum += term;
                entry.size += fabs(term);
            }
        }
    }
    return entry;
}

struct matrix_entry product(const struct site *at, unsigned element, enum product_input input)
{
    double start = addend(operands_at(at->key, at->item, at->turn), input, element);
    return multiply(at, at, start, element, input);
}

struct matrix_entry tile_product(const struct site *at, unsigned element, enum product_input input)
{
    struct site tile = {.key = at->key, .turn = at->turn % TILES};
    double start = addend(operands_at(at->key, at->item, at->turn), input, element);
    return multiply(at, &tile, input == PRODUCT_INT8 ? UINT32_MAX - start : start, element, input);
}
