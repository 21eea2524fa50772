/* memtest's patterns and its report, compiled both as C and as OpenCL C. */
#ifndef KERNELS_MEMTEST_H
#define KERNELS_MEMTEST_H

enum {
    PATTERN_NONE,
    PATTERN_ADDRESS, /* this and the next are followed by their inverses */
    PATTERN_RANDOM = PATTERN_ADDRESS + 2,
    PATTERN_WALK = PATTERN_RANDOM + 2, /* the first of 32 */
    PATTERN_END = PATTERN_WALK + 32,
};

/* The report's words. Each fault is its chunk, its word, what was expected and what was found. */
enum {
    REPORT_GROUPS,
    REPORT_ERRORS,
    REPORT_ERROR_WRAPS,
    REPORT_FAULTS = 4,
    MAX_FAULTS = 16,
    REPORT_WORDS = REPORT_FAULTS + 4 * MAX_FAULTS,
};

SHARED unsigned pattern_word(unsigned pattern, unsigned key, unsigned chunk, unsigned word)
{
    unsigned inverse = pattern & 1U ? 0U : ~0U;
    if (pattern < PATTERN_RANDOM) /* a chunk has at most 2^28 words */
        return (word + chunk * 0x10000001U) ^ inverse;
    if (pattern < PATTERN_WALK)
        return random_word(key, word, chunk) ^ inverse;
    /* A walking one and a walking zero, in neighbouring words. */
    return (1U << ((pattern + word) & 31U)) ^ (word & 1U ? ~0U : 0U);
}

#endif
