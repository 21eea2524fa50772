/* The rules that judge a card by its readings. Each is a row with a function of plain facts. */
#pragma once

#include "health/findings.h"
#include "model/card.h"

enum load {
    LOAD_NONE,
    LOAD_BRIEF, /* so short that the slower readings may still be from before it */
    LOAD_STEADY,
};

/* An unknown number is NaN. */
struct card_facts {
    enum card_state state;
    enum card_failure failure;
    bool passed_through; /* it has been handed to a virtual machine */
    bool partitioned;
    /* The latest reading twice over, or the extremes during a run. */
    const struct reading *lows;
    const struct reading *highs;
    const char *workload; /* that run's; else NULL */
    enum load load;
    enum load link_load; /* a run that moves nothing need not wake the link */
    struct slot slot;
    double most_nvlinks; /* that this card has had up */
    /* The best that like cards in this machine show. */
    double like_lanes;
    double like_generation;
    double like_nvlinks;
};

enum rule_use {
    USE_READINGS = 1 << 0,
    USE_RUNS = 1 << 1,
};

struct card_rule {
    enum reason reason;
    const char *topic;
    struct judgement (*judge)(const struct card_rule *rule, const struct card_facts *facts);
    unsigned uses;
    /* For the rules that only hold one metric against a limit. With no label, all are summed. */
    enum metric metric;
    const char *label;
    double limit;
};

/* Ends with a NULL function. */
extern const struct card_rule card_rules[];

/* The sum of a metric's values with this label, or with NULL of all; NaN if there is none. */
double card_rule_total(const struct reading *reading, enum metric metric, const char *label);

/* Names the metric in the evidence, as /sensors does. */
void card_rule_name_reading(struct evidence *evidence, enum metric metric, const char *label);
