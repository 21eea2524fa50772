/* One sweep over one chunk: checks the pattern that is there, and writes the next. */

INLINE uint4 pattern_block(uint pattern, uint key, uint chunk, uint block)
{
    return (uint4)(pattern_word(pattern, key, chunk, 4 * block),
                   pattern_word(pattern, key, chunk, 4 * block + 1),
                   pattern_word(pattern, key, chunk, 4 * block + 2),
                   pattern_word(pattern, key, chunk, 4 * block + 3));
}

INLINE void compare(global uint *report, uint chunk, uint word, uint expected, uint found)
{
    if (expected == found)
        return;
    uint before = atomic_inc(report + REPORT_ERRORS);
    if (before == ~0U)
        atomic_inc(report + REPORT_ERROR_WRAPS);
    if (before < MAX_FAULTS)
        ((global uint4 *)(report + REPORT_FAULTS))[before] = (uint4)(chunk, word, expected, found);
}

KERNEL memtest_sweep(uint first_group, uint old, uint next, global uint4 *memory, uint blocks,
                     uint chunk, uint key, global uint *report)
{
    uint start = GROUP_ID * DEPTH * GROUP;
    uint end = min(start + DEPTH * GROUP, blocks);
    if (LOCAL_ID == 0)
        atomic_inc(report + REPORT_GROUPS);
    for (uint block = start + LOCAL_ID; block < end; block += GROUP) {
        uint4 found = memory[block];
        uint4 expected = old == PATTERN_NONE ? found : pattern_block(old, key, chunk, block);
        memory[block] = next == PATTERN_END ? found : pattern_block(next, key, chunk, block);
        if (any(found != expected)) {
            compare(report, chunk, 4 * block, expected.x, found.x);
            compare(report, chunk, 4 * block + 1, expected.y, found.y);
            compare(report, chunk, 4 * block + 2, expected.z, found.z);
            compare(report, chunk, 4 * block + 3, expected.w, found.w);
        }
    }
}
