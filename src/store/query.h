/* A question to the history, and its answer. */
#pragma once

#include "model/snapshot.h"
#include "store/trouble.h"

enum {
    MOST_READING_ROWS = 30000 /* at a step that was asked for; about 5 MB as JSON */
};

enum query_kind {
    QUERY_JOB,     /* the one with this id */
    QUERY_JOBS,    /* {"jobs", "next"}, newest first */
    QUERY_RESULTS, /* {"results", "next"}, of one device and workload */
    QUERY_EVENTS,  /* {"events", "next"}, newest first */
    /* {"since_seconds", "until_seconds", "step_seconds", "cards"}, with {"rows", "least",
     * "greatest"} under the holder of each card that has any; around an event if it has an id, and
     * then with that event's "holder" */
    QUERY_READINGS,
};

enum query_state {
    QUERY_ASKED,
    QUERY_ANSWERED,
    QUERY_UNKNOWN_ID,
    QUERY_UNKNOWN_DEVICE,
    QUERY_TOO_LARGE,
    QUERY_FAILED, /* the trouble says why */
};

struct query {
    enum query_kind kind;
    char id[ID_SIZE];        /* for a list: only what is older than this job or event; or "" */
    char device_id[ID_SIZE]; /* or "" */
    bool device_exists;      /* if not, it has to be one that the history has */
    const char *workload;    /* or "" */
    const char *state_name;  /* a job's state or an event's kind; or "" */
    int64_t since_ms;        /* of events or readings; 0 for no bound */
    int64_t until_ms;
    char label[LABEL_TEXT_SIZE]; /* of results; or "" */
    char *device_ids;            /* of jobs: a JSON array, in which "" stands for any device */
    char *holders; /* of events or readings: a JSON array of the cards' holders; NULL for all */
    int64_t card_count; /* of readings: how many cards that may be */
    int64_t step_s;     /* likewise; 0 to have one chosen */
    int64_t interval_s; /* likewise: the time between two samples */
    int limit;
    struct result_choice results;

    /* The store's thread fills these in. */
    enum query_state state;
    cJSON *answer;
    struct trouble trouble;

    /* These are the asker's. */
    bool delivered;
    bool abandoned;
    struct query *next;
};
