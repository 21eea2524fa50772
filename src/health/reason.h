/* What each reason means: how grave it is, whom it is held against, and what it asks for. */
#pragma once

#include "model/record.h"

/* A worse one is greater. */
enum health {
    HEALTH_HEALTHY,
    HEALTH_UNKNOWN,
    HEALTH_DEGRADED,
    HEALTH_FAULTY,
    HEALTH_COUNT,
};
extern const char *const health_names[];

enum {
    MAX_STEPS = 3
};

struct reason_info {
    enum health status;
    /* The action, and then those for when it comes back after each. Unused ones are ACTION_NONE. */
    enum action steps[MAX_STEPS];
    bool is_of_slot;
    bool is_state; /* a reading shows it, so it comes straight back if it is cleared too soon */
    /* What the evidence's members are called in the API; NULL for those that it does not use. */
    const char *what_key;
    const char *value_key;
    const char *limit_key;
    const char *advice; /* said before what the action asks for; may be NULL */
};
extern const struct reason_info reason_table[REASON_COUNT];

/* Below its baseline, its siblings, the reference or its ceiling. */
bool reason_is_slowness(enum reason reason);

/* Whether only a run on the listing and partition where it was found ends it. */
bool reason_is_of_listing(enum reason reason);

/* The action for a finding that has come back after another action was tried. */
enum action reason_escalate(enum reason reason, enum action usual, enum action tried);

/* Whether one finding of a device accounts for another. */
bool reason_explains(const struct finding *cause, const struct finding *effect);
