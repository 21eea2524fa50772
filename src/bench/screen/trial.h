/* The state of a screen, and a trial: one launch of one of its kernels, whose records are read. */
#pragma once

#include "bench/plan.h"
#include "bench/screen/operations.h"
#include "bench/screen/units.h"

enum {
    ALL_FAMILIES = (1 << FAMILY_COUNT) - 1
};

struct trial {
    enum screen_kernel kernel;
    uint32_t pass; /* with the seed, it decides the operands */
    unsigned first_turn;
    unsigned turns;    /* before a family's rarity */
    unsigned families; /* a bit for each */
    unsigned warp;     /* or ALL_WARPS */
    unsigned groups;
};

/* An operation that the device has. */
struct row {
    const struct operation *operation;
    enum family family;
    unsigned offset; /* of its signature in a record */
};

struct kernel_state {
    struct step *step;
    unsigned group;
    unsigned groups;     /* in an ordinary launch */
    unsigned max_groups; /* in one that looks for units that were not reached */
    struct array *records;
    struct row *rows;
    size_t row_count;
    unsigned record_words;
};

struct screen {
    struct plan *plan;
    struct screen_sizes sizes;
    struct kernel_state kernels[KERNEL_COUNT];
    struct step *fill;
    unsigned features; /* as the kernels report them; 0 before the first trial */
    bool hardware_ids;
    uint32_t launches;
    uint32_t *records; /* of the last trial */
    struct units units;
    double operations;
};

/* Declares the kernels and their memory, once the sizes and each kernel's groups are set. */
void trial_prepare(struct screen *screen);

/* Runs it, and notes the units that it reached. False if the run has failed, also where a
 * work-group left no record. */
bool trial_run(struct screen *screen, const struct trial *trial);

uint32_t trial_key(const struct screen *screen, const struct trial *trial);

/* The turns that a family takes in it; 0 if it is left out. */
unsigned trial_turns(const struct trial *trial, enum family family);

/* How many warps add to one signature. */
unsigned trial_warps(const struct screen *screen, const struct trial *trial);

/* How many results go into its records. */
double trial_operations(const struct screen *screen, const struct trial *trial);

/* These read the records of the last trial. A unit with no hardware id goes by the group's. */
const uint32_t *trial_record(const struct screen *screen, const struct trial *trial,
                             unsigned group);
uint32_t trial_unit(const struct screen *screen, const struct trial *trial, unsigned group);
struct words trial_signature(const struct screen *screen, const uint32_t *record,
                             const struct row *row, unsigned lane);
