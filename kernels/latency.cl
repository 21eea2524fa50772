/* Latencies: of a load from device memory, and of a launch. */

KERNEL chase_link(uint first_group, global uint *table, uint lines, uint mask, uint key,
                  global uint2 *place)
{
    for (uint k = 0; k < DEPTH; k++) {
        index_t line = ITEM_ID * DEPTH + k;
        if (line < lines)
            table[line * LINE_WORDS] = next_line(line, lines, mask, key);
    }
    if (ITEM_ID == 0)
        *place = 0;
}

/* It goes on from the last launch's place, so that no line is still in a cache. */
KERNEL chase(uint first_group, global const uint *table, uint hops, global uint2 *place,
             global uint2 *out)
{
    if (ITEM_ID != 0)
        return;
    uint2 now = *place;
    for (uint hop = 0; hop < hops; hop++)
        now.x = table[(index_t)now.x * LINE_WORDS];
    now.y += hops;
    *place = *out = now;
}

KERNEL echo(uint first_group, global uint *out, uint token)
{
    *out = token;
}
