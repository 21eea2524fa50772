/* What is remembered about a device beyond one job, and beyond one process. */
#pragma once

#include "model/job.h"

enum {
    RECORD_KEY_SIZE = LABEL_TEXT_SIZE + 32,
    CAUSE_SIZE = 256,
};

enum record_kind {
    RECORD_FINDING,
    RECORD_BASELINE,
    RECORD_SCORE,
    RECORD_CHECK_STATE,
};
extern const char *const record_kind_names[];

/* In all four, an unknown number is NaN and a time is in milliseconds since 1970. */

/* A reason that holds. Its key is the reason's code, then a space and its subject if it has one. */
struct finding {
    double since_ms;
    char job_id[JOB_ID_SIZE]; /* the job that last showed it, if one did */
    char message[2 * CAUSE_SIZE];
};

/* What one workload, in one version and with one set of parameters, is known to reach. */
struct baseline {
    char workload[ID_SIZE];
    double version;
    char params[LABEL_TEXT_SIZE]; /* a JSON object */
    double value;
    double set_ms;
    char driver_version[ID_SIZE]; /* at the last run that was up to it */
    double recent[2];             /* the last two runs that could have set it */
    double latest;                /* the last verified run that was not forced */
    double latest_ms;
    double least_ratio;     /* how much of a reference that run had to reach */
    char cause[CAUSE_SIZE]; /* what may have held it back */
};

/* The latest verified figure at default parameters. Its key is the workload. */
struct score {
    double value;
    double time_ms;
    double baseline_ratio;
    double ceiling_ratio;
};

/* Of the device as a whole. Its key is empty. */
struct check_state {
    char identity[ID_SIZE]; /* from its sensors, to tell when the card is replaced */
    double verified_ms;     /* its last verified run */
    double checked_ms;      /* its last check that ran to the end */
    double tried_ms;        /* its last check of any outcome */
    double strikes;         /* checks in a row that crashed or hung */
};

struct record {
    char device_id[ID_SIZE]; /* "" for the machine */
    enum record_kind kind;
    char key[RECORD_KEY_SIZE];
    uint64_t change; /* the ledger's count at its last change, or 0 once that is stored */
    bool erased;     /* it stays only until that is stored */
    union {
        struct finding finding;
        struct baseline baseline;
        struct score score;
        struct check_state check_state;
    };
};

/* Sets what the record holds from its stored form. What is missing, or all for NULL, is unknown. */
void record_from_json(struct record *record, const cJSON *object);
cJSON *record_to_json(const struct record *record);
