/* A question to the history, and its answer. */
#pragma once

#include "model/snapshot.h"
#include "store/trouble.h"

enum query_kind {
    QUERY_JOB,     /* the one with this id */
    QUERY_JOBS,    /* {"jobs", "next"}, newest first */
    QUERY_RESULTS, /* {"results", "next"}, of one device and workload */
    QUERY_EVENTS,  /* {"events", "next"}, newest first */
};

enum query_state {
    QUERY_ASKED,
    QUERY_ANSWERED,
    QUERY_UNKNOWN_ID,
    QUERY_UNKNOWN_DEVICE,
    QUERY_FAILED, /* the trouble says why */
};

struct query {
    enum query_kind kind;
    char id[ID_SIZE];        /* for a list: only what is older than this job or event; or "" */
    char device_id[ID_SIZE]; /* or "" */
    bool device_exists;      /* if not, it has to be one that the history has */
    const char *workload;    /* or "" */
    const char *state_name;  /* a job's state or an event's kind; or "" */
    int64_t since_ms;        /* of events; 0 for no bound */
    int64_t until_ms;
    char label[LABEL_TEXT_SIZE]; /* of results; or "" */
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
