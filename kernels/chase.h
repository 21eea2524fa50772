/* The order in which mem_latency visits its lines, compiled both as C and as OpenCL C. */
#ifndef KERNELS_CHASE_H
#define KERNELS_CHASE_H

enum {
    LINE_WORDS = 32
};

/* A generator of full period modulo a power of two, skipping what is past the end. So it is one
 * cycle through all the lines, in an order that no prefetcher follows. */
SHARED unsigned next_line(unsigned line, unsigned lines, unsigned mask, unsigned key)
{
    do
        line = (line * 1664525U + (key | 1U)) & mask;
    while (line >= lines);
    return line;
}

#endif
