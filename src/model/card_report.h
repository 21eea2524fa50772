/* What a sensor source says of one card at one moment. */
#pragma once

#include "model/device.h"
#include "model/guard.h"
#include "model/tenancy.h"

enum {
    MAX_PROCESSES = 256
};

enum card_state {
    CARD_DOWN, /* it has a failure, gives no live readings, or its readings have expired */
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

/* Unknown text is empty. */
struct card_description {
    char name[NAME_SIZE];
    char vendor[ID_SIZE];
    char driver_version[ID_SIZE];
    char unique_id[ID_SIZE];
    char serial[ID_SIZE];
    char part_number[ID_SIZE];
    char firmware[ID_SIZE];
    char inforom_version[ID_SIZE];
    char gsp_firmware[ID_SIZE];
    char partition_mode[LABEL_SIZE];
    unsigned index; /* NVML's */
    unsigned minor; /* of its device file */
};

struct process {
    unsigned pid;
    char name[ID_SIZE];
    struct tenant tenant;
    int mig_instance;
    double memory_bytes;
    double utilization;
};

/* A zeroed struct says that they are not known. */
struct process_list {
    bool known;
    bool is_partial; /* we may not look at every process; in a sampler only */
    struct process *items;
    size_t count;
};

/* It owns its reading and its lists. */
struct card_report {
    char key[ID_SIZE]; /* the card's PCI address, or its name in sysfs */
    enum card_state state;
    enum card_failure failure;
    uint64_t look; /* the number of the fresh look that it answers, or 0 */
    struct card_description description;
    struct reading reading;
    struct card_users users;
    struct process_list processes;
    struct tenancy_list tenancies;
    struct mig_list mig_instances;
};

/* Adds a process unless it is there already, as one in several MIG devices is, or the list is full.
 */
void process_list_add(struct process_list *list, const struct process *process);
void process_list_free(struct process_list *list);

/* An array, or null. */
cJSON *process_list_to_json(const struct process_list *list);
void process_list_from_json(struct process_list *list, const cJSON *array);

void card_report_free(struct card_report *report);
