/* Decides what is right in the records of the last trial. The host's reference decides where it
 * defines the bits and can be afforded; elsewhere the work-groups vote. */
#pragma once

#include "bench/screen/trial.h"

/* A signature: one lane of one operation. */
struct topic {
    const struct row *row;
    unsigned lane;
};

struct ruling {
    struct words expected;
    bool certain; /* false if the groups differ with no majority, and the host cannot say */
};

/* Whether all groups left the same signatures, and zeros where the table asks for them. */
bool judge_all_agree(const struct screen *screen, const struct trial *trial);

/* The same for one topic. */
bool judge_agrees(const struct screen *screen, const struct trial *trial, struct topic topic);

/* What most groups have. */
struct ruling judge_vote(const struct screen *screen, const struct trial *trial,
                         struct topic topic);

/* The host's word where it has one, or else the vote. */
struct ruling judge_rule(const struct screen *screen, const struct trial *trial,
                         struct topic topic);

/* Holds a record of a trial against the host's reference, from a random topic on, for about as
 * long as `budget` sums take. Returns the first topic that is wrong, or one with no row. */
struct topic judge_by_host(struct screen *screen, const struct trial *trial, const uint32_t *record,
                           uint64_t budget);
