/* The operands of a product, and the second computation that its result is compared with
 * (src/bench/gemm/comparison.c). Each group takes STRETCH elements or words. */

#define EACH_OF_STRETCH(i, count)                                                                  \
    ROLLED for (index_t i = GROUP_ID * STRETCH + LOCAL_ID;                                         \
                i < min(GROUP_ID * STRETCH + STRETCH, count); i += GROUP)

/* Where an element of a rolled matrix belongs: so many rows and columns on, around the edges. */
INLINE index_t unrolled(index_t at, uint rows, uint columns, uint down, uint across)
{
    uint row = at / columns + down;
    uint column = at % columns + across;
    return (index_t)(row < rows ? row : row - rows) * columns +
           (column < columns ? column : column - columns);
}

#define DEFINE_FILL(name, type, random)                                                            \
    KERNEL name(uint first_group, global type *out, uint rows, uint columns, uint down,            \
                uint across, uint key)                                                             \
    {                                                                                              \
        EACH_OF_STRETCH(i, (index_t)rows *columns)                                                 \
        {                                                                                          \
            index_t at = unrolled(i, rows, columns, down, across);                                 \
            out[i] = random(random_word(key, at, HIGH(at)));                                       \
        }                                                                                          \
    }
DEFINE_FILL(gemm_fill, operand_t, random_operand)
#ifdef HAS_C
DEFINE_FILL(gemm_fill_c, result_t, random_result)
#endif

/* Copies a result, and undoes its roll. */
KERNEL gemm_copy(uint first_group, global const result_t *restrict in, uint rows, uint columns,
                 uint down, uint across, global result_t *restrict out)
{
    EACH_OF_STRETCH(i, (index_t)rows * columns)
    out[unrolled(i, rows, columns, down, across)] = in[i];
}

/* Clears the first flag if any bit differs, in a result of rows x columns, and each group clears a
 * later one to show that it ran. Arrays are whole blocks of 16 bytes, and the ends of both hold
 * poison. */
KERNEL gemm_compare(uint first_group, global const uint4 *restrict d,
                    global const uint4 *restrict twin, uint rows, uint columns, global uint *flags)
{
    uint per_block = 16 / RESULT_BYTES;
    uint4 changed = 0;
    EACH_OF_STRETCH(i, ((index_t)rows * columns + per_block - 1) / per_block)
    changed |= d[i] ^ twin[i];
    if (changed.x | changed.y | changed.z | changed.w)
        flags[0] = 0;
    if (LOCAL_ID == 0)
        flags[1 + GROUP_ID] = 0;
}
