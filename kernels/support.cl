/* The harness's own kernels. They see a buffer as blocks of four words. */

/* The wider and narrower formats are built from a float's bits, so that they need no extension. */
INLINE uint fill_word(uint fill, uint key, float low, float range, index_t word)
{
    if (fill == FILL_POISON || fill == FILL_RAMP)
        return fill == FILL_POISON ? POISON : ramp_word(key, word);
    if (fill == FILL_F16) {
        uint pair = 0;
        for (uint i = 0; i < 2; i++) {
            index_t at = 2 * word + i;
            uint bits = as_uint(random_real(random_word(key, at, HIGH(at)), fill, low, range));
            uint size = bits & 0x7fffffffU;
            pair |= ((bits >> 16 & 0x8000U) | (size ? (size >> 13) - (112U << 10) : 0)) << 16 * i;
        }
        return pair;
    }
    index_t at = fill == FILL_F64 ? word / 2 : word;
    uint random = random_word(key, at, HIGH(at));
    uint bits = as_uint(random_real(random, fill, low, range));
    uint size = bits & 0x7fffffffU;
    if (fill == FILL_F64)
        return word & 1 ? (bits & 0x80000000U) | (size ? (size >> 3) + (896U << 20) : 0)
                        : bits << 29;
    return fill == FILL_F32 ? bits : random;
}

/* A kernel for each kind, since PoCL 7 aborts on a loop that chooses among them. */
#define DEFINE_FILL(name, fill)                                                                    \
    KERNEL name(uint first_group, global uint4 *out, index_t blocks, uint key, float low,          \
                float range)                                                                       \
    {                                                                                              \
        index_t start = GROUP_ID * DEPTH * GROUP;                                                  \
        index_t end = min(start + DEPTH * GROUP, blocks);                                          \
        for (index_t block = start + LOCAL_ID; block < end; block += GROUP)                        \
            out[block] = (uint4)(fill_word(fill, key, low, range, 4 * block),                      \
                                 fill_word(fill, key, low, range, 4 * block + 1),                  \
                                 fill_word(fill, key, low, range, 4 * block + 2),                  \
                                 fill_word(fill, key, low, range, 4 * block + 3));                 \
    }
DEFINE_FILL(fill_poison, FILL_POISON)
DEFINE_FILL(fill_ramp, FILL_RAMP)
DEFINE_FILL(fill_words, FILL_WORDS)
DEFINE_FILL(fill_f16, FILL_F16)
DEFINE_FILL(fill_f32, FILL_F32)
DEFINE_FILL(fill_f64, FILL_F64)

/* Raises the flag if a word holds an infinity or a NaN. `even` and `odd` are the exponent's bits in
 * the even and the odd words; halves have a second exponent, `lower`. */
KERNEL find_unwritten(uint first_group, global const uint *in, index_t words, uint even, uint odd,
                      uint lower, global uint *flag)
{
    uint found = 0;
    for (uint k = 0; k < 4 * DEPTH; k++) {
        index_t word = (GROUP_ID * 4 * DEPTH + k) * GROUP + LOCAL_ID;
        uint bits = word < words ? in[word] : 0;
        uint exponent = word & 1 ? odd : even;
        found |= (exponent && (bits & exponent) == exponent) || (lower && (bits & lower) == lower);
    }
    if (found)
        *flag = 1;
}
