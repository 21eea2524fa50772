/* The matrix units alone. Every team makes the same products of random operands, `repeats` times
 * over, each time from zero and in ROUNDS rounds.
 *
 * The columns of B come in pairs that add up to 1/2. So all the sums of a team add up to a known
 * multiple of the total of A, wherever the hardware keeps each entry. */

#define ENTRIES_IN_WORD_PAIR (8 / OPERAND_BYTES)

/* Bits of an entry's size that the format holds exactly. */
#define EXACT_BITS                                                                                 \
    (OPERAND_BYTES == 1              ? (OPERAND_FORMAT == FORMAT_S8 ? 7 : 4)                       \
     : OPERAND_FORMAT == FORMAT_BF16 ? 8                                                           \
                                     : 11)

/* In (-1/2, 1), on a grid so coarse that the partner, which is 1/2 less it, is exact too. */
INLINE operand_t b_entry(uint word, bool partner)
{
#if OPERAND_FORMAT == FORMAT_F64
    double value = 0.25 + 0.5 * format_random_double(word);
    return partner ? 0.5 - value : value;
#else
    int one = 1 << EXACT_BITS;
    int steps = (int)(word % (3 * one / 2 - 1)) - one / 2 + 1;
    uint bits = format_bits(OPERAND_FORMAT, (partner ? one / 2 - steps : steps) * (1.0F / one));
#if OPERAND_BYTES == 4
    return as_float(bits);
#else
    return bits;
#endif
#endif
}

enum side {
    SIDE_A,
    SIDE_B,
    SIDE_PARTNER
};

/* Two words of an operand, by their number. */
INLINE uint2 word_pair(uint key, enum side side, uint number)
{
    uint2 words = 0;
    ROLLED for (uint i = 0; i < ENTRIES_IN_WORD_PAIR; i++)
    {
        uint word = random_word(key, number * ENTRIES_IN_WORD_PAIR + i, side != SIDE_A);
        operand_t entry =
            side == SIDE_A ? random_operand(word) : b_entry(word, side == SIDE_PARTNER);
#if OPERAND_BYTES == 8
        words = as_uint2(entry);
#elif OPERAND_BYTES == 4
        words = (uint2)(words.y, as_uint(entry));
#else
        words = as_uint2(as_ulong(words) | (ulong)entry << 8 * OPERAND_BYTES * i);
#endif
    }
    return words;
}

/* A sum's bits as one word, and a sum of zero from a word of zero. */
#if SUM_FORMAT == FORMAT_F64
#define FOLDED(sum) (as_uint2(sum).x + as_uint2(sum).y)
#define SUM_OF(zero) as_double((uint2)(zero, 0))
#else
#define FOLDED(sum) as_uint(sum)
#define SUM_OF(zero) JOIN(as_, SUM_TYPE)(zero)
#endif

#ifdef UNIT_WGMMA
/* A is 64 rows of 128 bytes, and B is WGMMA_N of them, the partners after the first half. */
#define A_PAIRS (64 * 128 / 8)
#define B_PAIRS (WGMMA_N / 2 * 128 / 8)
#define SUM_COUNT TEAM_SUMS

#define DECLARE_OPERANDS()                                                                         \
    local uint2 memory[A_PAIRS + 2 * B_PAIRS] __attribute__((aligned(1024)));                      \
    SKIP_FIRST_BUILD();                                                                            \
    ROLLED for (uint i = LOCAL_ID; i < A_PAIRS + 2 * B_PAIRS; i += GROUP) memory[i] =              \
        i < A_PAIRS ? word_pair(key, SIDE_A, i)                                                    \
                    : word_pair(key, SIDE_B + (i - A_PAIRS) / B_PAIRS, i % B_PAIRS);               \
    PUBLISH_LOCAL();                                                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    uint a = (uint)memory;                                                                         \
    uint b = (uint)(memory + A_PAIRS)

INLINE void multiply(sum_t *sums, sum_t zero, uint a, uint b)
{
    UNROLL for (uint i = 0; i < SUM_COUNT; i++) sums[i] = zero;
    ROLLED for (uint round = 0; round < ROUNDS; round++)
    {
        WGMMA_FENCE(sums);
        UNROLL for (uint step = 0; step < 4; step++)
            WGMMA(sums, wgmma_operand(a + 32 * step), wgmma_operand(b + 32 * step));
        WGMMA_COMMIT();
    }
    WGMMA_AWAIT_ALL(sums);
}
#else
/* One A, and DEPTH of B, of which every second is the partner of the one before. */
#define SUM_COUNT (DEPTH * TEAM_SUMS)

INLINE void make_words(uint *words, uint count, uint key, enum side side, uint holder)
{
    UNROLL for (uint i = 0; i < count / 2; i++)
    {
        uint2 pair = word_pair(key, side, holder * count / 2 + i);
        words[2 * i] = pair.x;
        words[2 * i + 1] = pair.y;
    }
}

#define DECLARE_OPERANDS()                                                                         \
    uint a[A_WORDS];                                                                               \
    uint b[DEPTH * B_WORDS];                                                                       \
    make_words(a, A_WORDS, key, SIDE_A, LOCAL_ID % LANES_APART);                                   \
    UNROLL for (uint i = 0; i < DEPTH; i++)                                                        \
        make_words(b + i * B_WORDS, B_WORDS, key, SIDE_B + i % 2,                                  \
                   i / 2 * LANES_APART + LOCAL_ID % LANES_APART)

INLINE void multiply(sum_t *sums, sum_t zero, const uint *a, const uint *b)
{
    team_sums d[DEPTH];
    UNROLL for (uint i = 0; i < DEPTH; i++) d[i] = zero;
    UNROLL for (uint round = 0; round < ROUNDS; round++)
    {
        UNROLL for (uint i = 0; i < DEPTH; i++) MULTIPLY(d[i], a, b + i * B_WORDS);
    }
    UNROLL for (uint i = 0; i < DEPTH; i++)
    {
        union {
            team_sums vector;
            sum_t each[TEAM_SUMS];
        } made;
        made.vector = d[i];
        UNROLL for (uint j = 0; j < TEAM_SUMS; j++) sums[i * TEAM_SUMS + j] = made.each[j];
    }
}
#endif

/* Writes a struct outcome (matrix.c) for each work-item. `nothing` is 0, which the compiler cannot
 * know; it would otherwise make the products only once. */
TEAM_ATTRIBUTE KERNEL matrix(uint first_group, global uint4 *out, uint key, uint repeats,
                             uint nothing)
{
    DECLARE_OPERANDS();
    sum_t sums[SUM_COUNT];
    uint checksum;
    uint history = 0;
    ROLLED do
    {
        multiply(sums, SUM_OF(history & nothing), a, b);
        checksum = 0;
        UNROLL for (uint i = 0; i < SUM_COUNT; i++) checksum += FOLDED(sums[i]);
        history = random_word(checksum, history, 0);
    }
    while (--repeats)
        ;

    sum_t total = 0;
    UNROLL for (uint i = 0; i < SUM_COUNT; i++) total += sums[i];
#if SUM_FORMAT == FORMAT_F64
    out[ITEM_ID] = (uint4)(as_uint2(total), checksum, history);
#else
    out[ITEM_ID] = (uint4)(as_uint(total), 0, checksum, history);
#endif
}
