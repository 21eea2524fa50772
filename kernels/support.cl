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

INLINE int4 all_set(uint4 bits, uint4 mask)
{
    return (mask != 0) & ((bits & mask) == mask);
}

/* Counts, for each group, the words that differ from the twin's or hold an infinity or a NaN.
 * `even` and `odd` are the exponent's bits in the even and the odd words; halves have a second
 * exponent, `lower`. */
KERNEL find_wrong(uint first_group, global const uint4 *in, global const uint4 *twin,
                  uint twin_shift, index_t words, uint even, uint odd, uint lower,
                  global uint *counts)
{
    local uint scratch[GROUP];
    index_t start = GROUP_ID * DEPTH * GROUP;
    index_t end = min(start + DEPTH * GROUP, (words + 3) / 4);
    int4 found = 0;
    for (index_t block = start + LOCAL_ID; block < end; block += GROUP) {
        uint4 bits = in[block];
        int4 inside = LANES_4 < (uint)min(words - 4 * block, (index_t)4);
        int4 wrong = (bits != twin[twin_shift + block]) |
                     all_set(bits, (uint4)(even, odd, even, odd)) | all_set(bits, (uint4)lower);
        found -= wrong & inside; /* true is -1 in a vector */
    }
    uint count = add_group(FOLD_4(found, ADD), scratch);
    if (LOCAL_ID == 0)
        counts[GROUP_ID] = count;
}

/* Counts, for each group, the words of an input of floats or words that are not what they were
 * filled with. It gives each word to another work-item than the one that wrote it. */
KERNEL find_changed(uint first_group, global const uint *in, index_t words, uint fill, uint key,
                    float low, float range, global uint *counts, uint again)
{
    local uint scratch[GROUP];
    index_t start = WORK_GROUP_ID * 4 * DEPTH * GROUP;
    index_t end = min(start + 4 * DEPTH * GROUP, words);
    uint found = 0;
    for (index_t word = start + WORK_LOCAL_ID; word < end; word += GROUP) {
        uint real = fill_word(FILL_F32, key, low, range, word);
        uint whole = fill_word(FILL_WORDS, key, low, range, word);
        found += in[word] != (fill == FILL_F32 ? real : whole);
    }
    found = add_group(found, scratch);
    if (LOCAL_ID == 0)
        counts[GROUP_ID] = found;
}
