/* The rules that judge how fast a card's error counters rise. */
#pragma once

#include "health/findings.h"
#include "model/reading.h"

enum {
    RATE_WINDOW_MS = 10 * 60 * 1000
};

struct rate_rule {
    enum reason reason;
    const char *topic;
    enum metric metric;
    const char *label; /* NULL sums them all */
    double limit;      /* this many in one window are too many */
};

/* Ends with a NULL topic. */
extern const struct rate_rule rate_rules[];

/* Judges the counter's present total, and moves the window on when it has passed. */
struct judgement rate_rule_judge(const struct rate_rule *rule, struct tally *window, double total,
                                 int64_t wall_ms);
