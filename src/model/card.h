/* A physical card as its sensor source sees it, and the listings that it is joined to. */
#pragma once

#include "model/card_report.h"
#include "model/conditions.h"
#include "model/inventory.h"
#include "model/recent_readings.h"

enum {
    PEAK_BUCKETS = 7
};

/* The rows of the table in sensors/sources.h. */
enum source_id {
    SOURCE_NVML,
    SOURCE_SYSFS,
    SOURCE_COUNT,
};

struct card {
    enum source_id source;
    const char *source_name;
    char key[ID_SIZE];           /* its PCI address, or its name in sysfs */
    struct device own;           /* the source's description; listed if OpenCL has none */
    const struct device *device; /* a listing of it, or of its first partition */
    char unique_id[ID_SIZE];     /* NVML's UUID, as uuid_parse() writes it, or amdgpu's id; or "" */
    char serial[ID_SIZE];
    char partition_mode[LABEL_SIZE]; /* "" for a whole card; else "mig", "cpx" and so on */
    char part_number[ID_SIZE];
    char firmware[ID_SIZE];
    char inforom_version[ID_SIZE];
    char gsp_firmware[ID_SIZE];
    unsigned index; /* NVML's */
    unsigned minor; /* of its device file */

    enum card_state state;
    enum card_failure failure; /* none, unless it is down and its source knows why */
    int64_t heard_ms;          /* monotonic */
    uint64_t heard_round;
    int64_t taken_wall_ms;
    struct reading reading; /* only the Xid counts unless it is up */
    struct process *processes;
    size_t process_count;
    bool has_processes;
    struct tenancy_list tenancies; /* those that are allotted stay while it has a failure */
    struct mig_list mig_instances;

    struct reading events; /* Xid counts, which outlive readings and samplers */
    struct {
        int64_t slot;
        struct reading highs;
    } peaks[PEAK_BUCKETS];

    struct recent_readings recent;

    uint64_t answered_check; /* the last fresh look that was asked for, and what it saw */
    struct use_signs use_signs;
    bool guarded;                 /* see monitor_guard() */
    double computing_now;         /* processes that compute on it, ours too; NaN if unknown */
    struct conditions conditions; /* during the current run */
    struct card *next;
};

/* A card that is down, and of which only the key is known. The source's name must outlive it. */
struct card *card_new(enum source_id source, const char *source_name, const char *key);

/* Takes in what is known; a text that a failing card no longer gives stays. Returns whether
 * anything changed that the inventory or the card's identity rests on. */
bool card_describe(struct card *card, const struct card_description *description);

/* Whether the description is surely of this card, or surely of another. It may be neither. */
bool card_matches(const struct card *card, const struct card_description *description);
bool card_differs(const struct card *card, const struct card_description *description);

/* Drops the description, the counts and the past readings, when another card has the slot. */
void card_forget(struct card *card);

/* Takes in a report's state and readings, and takes over its lists. */
void card_update(struct card *card, struct card_report *report, int64_t now_ms, int64_t wall_ms,
                 int64_t peak_window_ms);
void card_count_xid(struct card *card, unsigned code, uint64_t count);

/* For any state but up: it drops the readings and the failure. */
void card_set_state(struct card *card, enum card_state state);
void card_free(struct card *card);

/* 1 if it answers or sleeps, 0 if it is down, and NaN while we are not looking. */
double card_up(const struct card *card);

/* The physical card behind a listing, also a partition's; or NULL (card_join.c). */
struct card *cards_find(struct card *cards, const struct device *device);

/* Before inventory_finish(): gives each OpenCL listing its card and its partition. A card with no
 * listing adds its own, and a problem if `complete`, which is whether every driver has answered. */
void cards_join(struct card *cards, struct inventory *inventory, bool complete);

/* Adds the "sensors" list to a page (card_json.c). */
void cards_add_json(const struct card *cards, cJSON *page);
