/* The busy guard: whether somebody else is computing on a card. */
#pragma once

#include "model/reading.h"

/* What a fresh look at a card showed. An unknown number is NaN. */
struct use_signs {
    bool asleep;
    double computing;      /* listed processes that compute; one that also draws does not count */
    double unlisted_bytes; /* memory in use that no listed process accounts for */
    double used_bytes;
    double total_bytes;
    double free_bytes;
    double utilization;
    bool maybe_desktop; /* a display or drawing process is there, or nothing can tell */
};

enum card_use {
    CARD_USE_IDLE,
    CARD_USE_UNKNOWN, /* there is no evidence */
    CARD_USE_BUSY,
};

/* From a reading, and the sampler's report that came with it. */
struct use_signs use_signs_read(const struct reading *reading, const cJSON *report, bool asleep);

/* For a card on which no process of ours is alive. Unless it is idle, the error says why not. */
enum card_use guard_judge(const struct use_signs *signs, struct error *why);

/* For a card on which our idle engine is alive: whether all that is seen is that engine. */
bool guard_sees_only_engine(const struct use_signs *signs);
