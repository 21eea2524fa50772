/* The rules that judge what a driver reports: Xids, SXids, hangs and resets. */
#pragma once

#include "health/findings.h"
#include "model/gpu_event.h"

enum {
    REPEAT_WINDOW_MS = 24 * 3600 * 1000
};

struct event_judgement {
    enum reason reason;
    char topic[ID_SIZE];
    struct judgement judgement;
    /* Above 0, the judgement is only raised by this many such events within the window. */
    int64_t repeat_limit;
};

/* `recovery_action` is what the card's driver says that it needs, or NaN. */
struct event_judgement event_rule_judge(const struct gpu_event *event, double recovery_action);

/* Counts events, and says whether the limit is reached. A quiet window starts the count again. */
bool event_rule_count(struct tally *tally, const struct gpu_event *event, int64_t repeat_limit);
