/* What each tenant has used of the cards: time, energy and utilisation. docs/usage.md has the
 * method. */
#pragma once

#include "model/card.h"

enum {
    MAX_ACCOUNTS = 1000
};

/* One tenant's use of one card. */
struct card_charges {
    const struct card *card;
    char unique_id[ID_SIZE];
    bool active;                      /* the card's latest report has the tenant */
    double divided_s[DIVISION_COUNT]; /* the time held, by the rule that applied */
    double measured_s;                /* the part of that with a known utilisation */
    double busy_s;
    double idle_s;
    double energy_j;          /* NaN until the card gives its power */
    double estimated_j;       /* the part of that which the card's counter has yet to confirm */
    double peak_memory_bytes; /* NaN if it is unknown */
};

struct account {
    struct tenant tenant;
    bool has_gap; /* it held a card at a time for which there are no readings */
    int64_t first_wall_ms;
    int64_t last_wall_ms;
    int64_t touched_ms; /* monotonic */
    struct card_charges *cards;
    size_t card_count;
    struct account *next;
};

/* A zeroed struct is empty. The cards must outlive it. */
struct usage {
    struct account *accounts; /* the latest to have been touched comes first */
    size_t account_count;
    uint64_t dropped_count;
    int64_t since_wall_ms;
    struct energy_meter *meters;
};

struct usage_time {
    int64_t now_ms;
    int64_t wall_ms;
    int64_t longest_step_ms; /* reports that are further apart have a gap between them */
};

/* Charges the time since the card's last report. Call it before the card takes this one in. */
void usage_add(struct usage *usage, const struct card *card, const struct card_report *report,
               struct usage_time time);
void usage_free(struct usage *usage);

/* Whether the card's readings are current. Only then is anybody charged for it. */
bool usage_can_measure(enum card_state state);

/* usage_json.c. A member that is NULL picks all. */
struct usage_filter {
    const char *slurm_job;
    const char *pod;
    const char *pod_namespace;
    const char *user;              /* a name or a uid */
    const char *const *device_ids; /* up to a NULL */
    size_t limit;
};

/* Whether any of the tenants that it picks still has a card. */
bool usage_is_active(const struct usage *usage, const struct usage_filter *filter);
void usage_add_json(const struct usage *usage, const struct usage_filter *filter, cJSON *page);
