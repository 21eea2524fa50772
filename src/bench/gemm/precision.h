/* The one table of the types that matrix, gemm, blas and burn compute in. */
#pragma once

#include "bench/workload.h"
#include "kernels/matrix_formats.h"

enum precision_id {
    PRECISION_FP32,
    PRECISION_FP64,
    PRECISION_FP16,
    PRECISION_BF16,
    PRECISION_TF32,
    PRECISION_FP8,
    PRECISION_INT8,
    PRECISION_COUNT,
};

struct precision {
    enum precision_id id;
    unsigned operands; /* these three are of FORMAT_ (kernels/matrix_formats.h) */
    unsigned sums;
    unsigned results;
    unsigned mma_capability; /* NVIDIA's first with mma for it; 0 if matrix units never do it */
    double rounding;         /* of a result that is narrower than its sum, as a share of it */
    double summing;          /* the error of a short sum, as a share of its terms' sizes */
    bool cuts_sums;          /* the units cut each partial sum short, so errors do not cancel */
};

/* By precision_id, and ended by NULL. All from PRECISION_FP64 on are for matrix units. */
extern const char *const precision_names[];

/* The one that the `precision` parameter names, among choices that begin at `first`. */
const struct precision *precision_read(const struct params *params, enum precision_id first);

/* Tells the kernels of it (kernels/matrix_numbers.cl), and sets plan->exceeds_power_cap. */
void precision_define(struct plan *plan, const struct precision *precision);

/* Whether NVIDIA's mma instructions of the device do it. */
bool precision_has_mma(const struct plan *plan, const struct precision *precision);

unsigned format_bytes(unsigned format);

/* What the number at this place in an array stands for. */
double format_read(unsigned format, const void *numbers, uint64_t index);

/* What a kernel's random number of this format stands for. */
double format_random_value(unsigned format, uint32_t word);

/* Like EMBED(), for several files of kernels as one text. */
#define KERNEL_FILE(name) ".incbin \"kernels/" name "\"\n"
#define EMBED_KERNELS(name, files)                                                                 \
    __asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection");                    \
    extern const char name[] __attribute__((visibility("hidden"))) // NOLINT(*-macro-parentheses)

/* Those that come first wherever precision_define() is used. */
#define PRECISION_FILES KERNEL_FILE("matrix_formats.h") KERNEL_FILE("matrix_numbers.cl")
