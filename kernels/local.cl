/* Local memory. A group fills a tile of ROWS * DEPTH vectors, and each of its work-items then reads
 * all of it `turns` times, each starting from another row. */
KERNEL local_read(uint first_group, global uint *out, uint key, uint turns, uint row_mask)
{
    local VECTOR(uint) tile[ROWS * DEPTH];
    VECTOR(uint) rise = LANES * (ramp_word(key, 1) - ramp_word(key, 0));
    for (uint i = LOCAL_ID; i < ROWS * DEPTH; i += GROUP)
        tile[i] = ramp_word(key, i * WIDTH) + rise;
    barrier(CLK_LOCAL_MEM_FENCE);
    VECTOR(uint) sums[2] = {(VECTOR(uint))0, (VECTOR(uint))0};
    _Pragma("unroll 4") for (uint i = 0; i < turns * ROWS; i++)
    {
        uint row = (LOCAL_ID + i) & row_mask;
        UNROLL for (uint k = 0; k < DEPTH; k++) sums[k / 2 % 2] += tile[row + k * ROWS];
    }
    out[ITEM_ID] = add_lanes(sums[0] + sums[1]) + (uint)ITEM_ID;
}
