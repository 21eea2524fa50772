/* The outcome of `clvitals accept`: from what the owner said during the test, to one pass or fail.
 */
#pragma once

#include "base/json.h"
#include "report/document.h"

/* The order is that of the exit statuses. */
enum acceptance_result {
    ACCEPTANCE_PASS,
    ACCEPTANCE_FAIL,
    ACCEPTANCE_INCOMPLETE,
};
extern const char *const acceptance_result_names[];

/* The owner's replies. Any may be NULL, and then the doubt says why. */
struct acceptance_evidence {
    cJSON *devices;
    cJSON *sensors_before;
    cJSON *sensors_after;
    cJSON *first_verdict;
    cJSON *last_verdict;
    cJSON *events; /* a list, of the time since the start */
    /* A list of {"workload", "required", "cut_short", "seconds", "job"}. A step for which there
     * was no time has no job. */
    cJSON *steps;
    struct error doubt; /* the first thing that kept the test from being whole */
    int64_t started_ms; /* wall clock */
    double seconds;
    double duration_s; /* as it was asked for */
};
void acceptance_free_evidence(struct acceptance_evidence *evidence);

/* {"result", "started_at", "seconds", "duration_seconds", "steps", "findings", "cards": [{"id",
 * "result", "findings", ...}]}. A finding is {"effect", "code", "message", "action", "hint"}, and
 * its effect is a result. The caller deletes the tree. */
cJSON *acceptance_conclude(const struct acceptance_evidence *evidence);

/* acceptance_text.c */

void acceptance_write(struct document *document, const cJSON *outcome);
