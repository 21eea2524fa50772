/* A machine of made-up cards for the health rules, with no process and no clock. Each change is
 * followed by the rules that the service would apply. In the JSON that these functions take, single
 * quotes stand for double ones, and the outer braces are left out. */
#pragma once

#include "health/corrections.h"
#include "health/judge.h"
#include "health/verdict.h"

#include <check.h>

enum {
    RIG_CARDS = 4,
    MACHINE = -1, /* in place of a card's number */
    MINUTE_MS = 60 * 1000,
    DAY_MS = 24 * 60 * MINUTE_MS,
};

/* Card N starts in the slot at bus N + 1. */
struct rig {
    struct ledger ledger;
    struct event_log events;
    struct subjects subjects;
    struct inventory inventory;
    struct reference reference;
    struct health_inputs inputs;
    struct platform platform;
    struct rig_card {
        struct card *card;
        struct device listing;
        int bus; /* 0 while it is out of the machine */
        bool has_no_sensors;
    } cards[RIG_CARDS];
    uint64_t events_seen;
    char text[4096];
};

/* Like cards, each with sound readings. */
struct rig *rig_new(int count);
void rig_free(struct rig *rig);

/* After a change to the cards' members. */
void rig_rebuild(struct rig *rig);
/* Puts a card into the slot at a bus, or with 0 takes it out. rig_rebuild() must follow. */
void rig_place(struct rig *rig, int card, int bus);
/* What sysfs shows of each slot that has no card in it. */
extern enum slot_state rig_vacant_slots;

void rig_wait(struct rig *rig, int64_t duration_ms);

/* A sound card's readings, with those metrics replaced that the JSON names; null drops one. */
void rig_read(struct rig *rig, int card, const char *changes);
void rig_stop_reading(struct rig *rig, int card, enum card_state state, enum card_failure failure);

/* The event's address, time and count are filled in. */
void rig_report(struct rig *rig, int card, struct gpu_event event);
void rig_xid(struct rig *rig, int card, unsigned code);

/* How each run of a job turns out. A zeroed struct is verified, at full speed. */
struct run_script {
    double slowness;      /* 2 is half the speed */
    double pass_s;        /* at full speed */
    const char *readings; /* during it, as for rig_read() */
    const char *details;
    enum result_status status;
    enum blame blame; /* if it is not the status's usual one */
    bool starved;
    bool crowded;
};

/* Runs a request's job on one card. Returns what was made of its last run's speed. */
enum speed rig_run(struct rig *rig, int card, const char *request, struct run_script script);

size_t rig_clear(struct rig *rig, int card, bool accept_link);

/* Each of these texts lasts until the next. The status, and then each reason as
 * "code:action+effect+effect", with spaces between them; or "absent". */
const char *rig_verdict(struct rig *rig, int card);
/* A member of the first reason, as /health has it. */
const char *rig_reason(struct rig *rig, int card, const char *key);
/* The events since the last call, as "kind code xCOUNT", with commas between them. */
const char *rig_events(struct rig *rig);

#define assert_verdict(rig, card, expected) ck_assert_str_eq(rig_verdict(rig, card), expected)
#define assert_contains(text, part) ck_assert_msg(strstr(text, part), "'%s' lacks '%s'", text, part)
