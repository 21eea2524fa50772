/* What is remembered about a card, a slot or the machine beyond one job and one process. In every
 * record an unknown number is NaN, and a time is in milliseconds since 1970, or 0 for never. */
#pragma once

#include "model/finding.h"

enum {
    HOLDER_SIZE = ID_SIZE + 8,
    VIEW_SIZE = 2 * ID_SIZE,
    RECORD_KEY_SIZE = LABEL_TEXT_SIZE + VIEW_SIZE + 48,
};

enum record_kind {
    RECORD_CARD,
    RECORD_FINDING,
    RECORD_REMEDY,
    RECORD_TALLY,
    RECORD_BASELINE,
    RECORD_SCORE,
    RECORD_SLOT,
    RECORD_BOOT,
    RECORD_COUNTER,
    RECORD_KIND_COUNT,
};

/* What tells one card from another. Each member is "" if it is not known. */
struct card_identity {
    char unique_id[ID_SIZE];     /* from its sensors */
    char serial[ID_SIZE];        /* likewise */
    char vendor[ID_SIZE];        /* likewise */
    char listed_uuid[UUID_SIZE]; /* from OpenCL */
    char listed_model[ID_SIZE];  /* likewise */
    char pci_model[ID_SIZE];     /* the PCI ids of vendor and device */
    char device_id[ID_SIZE];     /* names the slot where it was last seen */
};

enum presence {
    PRESENCE_UNKNOWN, /* history format 1 did not say */
    PRESENCE_EXPECTED,
    PRESENCE_REMOVED, /* its records count again only when it returns */
};
extern const char *const presence_names[];

/* A card, or another device that computes. Its key is empty. */
struct known_card {
    struct card_identity identity;
    enum presence presence;
    bool is_gpu;
    char name[NAME_SIZE];
    char pci_address[PCI_ADDRESS_SIZE];
    char driver_version[ID_SIZE];
    /* For a report to its vendor, which may be made after it has been pulled. */
    char part_number[ID_SIZE];
    char firmware[ID_SIZE];
    char inforom_version[ID_SIZE];
    char gsp_firmware[ID_SIZE];

    int64_t verified_ms;           /* its last verified run */
    bool verified_without_sensors; /* it gave no readings at that time */
    int64_t checked_ms;            /* its last check that ran to the end */
    int64_t tried_ms;              /* its last check that got to use the card */
    int64_t deep_screened_ms;
    double operations_screened; /* over its life; too many for an integer */

    /* A change in one of these shows that it has been reset. */
    char boot_id[UUID_SIZE];
    double energy_j;
    double recovery_action;

    double most_nvlinks;   /* that have been up at once in this slot */
    bool nvlinks_accepted; /* the operator has said that like cards are no measure of that */
};

/* What was done about a finding that has ended. Its key is the finding's. */
struct remedy {
    enum action action;
    int64_t time_ms;
    int64_t relapses;
};

/* How often something has happened since a time. Its key says what. */
struct tally {
    int64_t start_ms;
    double start_total; /* what the card's own counter read then, if it has one */
    int64_t count;
};

/* What one workload, in one version and with one set of parameters, is known to reach. */
struct baseline {
    char label[LABEL_TEXT_SIZE];
    char workload[ID_SIZE];
    int64_t version;
    char params[LABEL_TEXT_SIZE]; /* a JSON object */
    char listing[ID_SIZE];        /* what a second listing adds to the card's id; or "" */
    char partition[ID_SIZE];
    double value;
    int64_t set_ms;
    char driver_version[ID_SIZE]; /* at the last run that was up to it */
    double recent[2];             /* the last two runs that could have set it */

    /* The last verified run that was not forced, for comparing like cards. */
    double latest;
    int64_t latest_ms;
    double latest_pass_s;
    bool latest_by_host_timer;
    bool latest_crowded; /* other cards were working */
    double latest_power_limit_w;
    char latest_driver[ID_SIZE]; /* "" once that run no longer speaks for the card */
    struct cause latest_cause;
};

/* The latest verified figure of a workload at its default parameters. */
struct score {
    char workload[ID_SIZE];
    char listing[ID_SIZE];
    char partition[ID_SIZE];
    double value;
    int64_t time_ms;
    double baseline_ratio;
    double ceiling_ratio;
};

/* A slot's PCIe link. Its key is empty. */
struct slot {
    double widest_lanes;
    double fastest_generation;
    double accepted_lanes; /* the operator's word that so few are meant */
    double accepted_generation;
};

/* How much of one boot's kernel log has been taken in. Its key is empty. */
struct boot {
    char id[UUID_SIZE];
    int64_t log_sequence;
};

/* What one of a card's error counters last read. Its key is the reading's name. */
struct counter {
    double value;
    int64_t since_ms; /* when that value was first seen */
};

struct record {
    char holder[HOLDER_SIZE]; /* "card N", "slot DEVICE-ID", or "" for the machine */
    enum record_kind kind;
    char key[RECORD_KEY_SIZE];
    uint64_t change; /* the ledger's count at its last change, or 0 once that is stored */
    bool erased;     /* it stays only until that is stored */
    bool borrowed;   /* it is from the system's history, and is not stored in ours */
    union {
        struct known_card card;
        struct finding finding;
        struct remedy remedy;
        struct tally tally;
        struct baseline baseline;
        struct score score;
        struct slot slot;
        struct boot boot;
        struct counter counter;
    };
};

/* One with everything unknown. */
struct record record_blank(const char *holder, enum record_kind kind, const char *key);

void record_slot_holder(const char *device_id, char holder[HOLDER_SIZE]);

/* A key for what belongs to one listing and partition of a card. Either may be "". */
void record_key_in_view(const char *name, const char *listing, const char *partition,
                        char key[RECORD_KEY_SIZE]);

/* A topic, or "", tells apart the findings of one reason. */
void record_finding_key(enum reason reason, const char *topic, char key[RECORD_KEY_SIZE]);
const char *record_finding_topic(const struct record *finding);
