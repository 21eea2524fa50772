/* A physical card as its sensor source sees it, and the listing that it is joined to. */
#pragma once

#include "model/conditions.h"
#include "model/guard.h"
#include "model/inventory.h"
#include "model/recent_readings.h"

enum {
    PEAK_BUCKETS = 7,
    MAX_PROCESSES = 256,
};

enum source_id {
    SOURCE_NVML,
    SOURCE_SYSFS,
    SOURCE_COUNT,
};
extern const char *const source_names[];

/* Where sysfs has a Mali. */
extern const char mali_pattern[];

enum card_state {
    CARD_DOWN, /* it has a failure, or its readings have expired */
    CARD_UP,
    CARD_ASLEEP,
    CARD_PAUSED,
};
extern const char *const card_state_names[];

/* Why a card is down, if its source knows. */
enum card_failure {
    CARD_FAILURE_NONE,
    CARD_FAILURE_LOST,           /* it has left its driver or the bus */
    CARD_FAILURE_RESET_REQUIRED, /* its driver refuses to read it until it is reset */
    CARD_FAILURE_UNREADABLE,     /* its main readings fail, or are nonsense */
};
extern const char *const card_failure_names[];

struct process {
    unsigned pid;
    char name[ID_SIZE];
    char container[2 * ID_SIZE];
    char slurm_job[ID_SIZE];
    double memory_bytes;
    double utilization;
};

struct card {
    enum source_id source;
    char key[ID_SIZE];           /* its PCI address, or its name in sysfs */
    struct device own;           /* the source's description; listed if OpenCL has none */
    const struct device *device; /* the listing that stands for it */
    char unique_id[ID_SIZE];     /* NVML's UUID, as uuid_parse() writes it, or amdgpu's id; or "" */
    char serial[ID_SIZE];
    char partition_mode[LABEL_SIZE]; /* "" for a whole card; else "mig", "cpx" and so on */
    char firmware[ID_SIZE];
    unsigned index; /* NVML's, and that of its device file */
    unsigned minor;

    enum card_state state;
    enum card_failure failure; /* none, if its readings have only expired */
    int64_t heard_ms;          /* monotonic */
    uint64_t heard_round;
    int64_t taken_wall_ms;
    struct reading reading; /* only the Xid counts unless it is up */
    struct process *processes;
    size_t process_count;
    bool has_processes;

    struct reading events;        /* Xid counts, which outlive readings and samplers */
    struct reading judged_events; /* those that the health rules have seen */
    struct {
        int64_t slot;
        struct reading highs;
    } peaks[PEAK_BUCKETS];

    struct recent_readings recent;

    uint64_t answered_check; /* the last fresh look that was asked for, and what it saw */
    struct use_signs use_signs;
    bool guarded;         /* see monitor_guard() */
    double computing_now; /* processes that compute on it, ours too; NaN unless it is guarded */
    struct conditions conditions; /* during the current run */
    struct card *next;
};

/* The key in a sampler's message, in one form for each card. */
void card_read_key(const cJSON *message, char key[ID_SIZE]);

/* From a sampler's "card" message (sensors/sampler.h). */
struct card *card_new(enum source_id source, const cJSON *report);
void card_update(struct card *card, const cJSON *report, int64_t now_ms, int64_t wall_ms,
                 int64_t peak_window_ms);
void card_count_xid(struct card *card, uint64_t code);

/* For any state but up: it drops the readings. */
void card_set_state(struct card *card, enum card_state state);
void card_free(struct card *card);

/* 1 if it answers or sleeps, 0 if it is down, and NaN while we are not looking. */
double card_up(const struct card *card);

/* The record of the physical card behind a listing, or NULL. */
struct card *cards_find(struct card *cards, const struct device *device);

/* Before inventory_finish(): finds each card's OpenCL listing, or else adds its own and a problem.
 * `complete` is whether every driver has answered. */
void cards_join(struct card *cards, struct inventory *inventory, bool complete);

/* Adds the "sensors" list to a page. */
void cards_add_json(const struct card *cards, cJSON *page);
