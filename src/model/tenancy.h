/* A tenancy is what one tenant has of one card at one moment. */
#pragma once

#include "model/mig.h"
#include "model/tenant.h"

enum {
    MAX_TENANCIES = 128 /* on one card */
};

/* The rule by which a card's energy is divided. */
enum division {
    DIVISION_WHOLE, /* it has one tenant */
    DIVISION_UTILIZATION,
    DIVISION_MIG_SIZE,
    DIVISION_MEMORY,
    DIVISION_EQUAL,
    DIVISION_COUNT,
};
extern const char *const division_names[];

/* A tenant has one for each of its pod's containers, and for each MIG instance. An unknown number
 * is NaN. */
struct tenancy {
    struct tenant tenant;
    int mig_instance;
    bool allotted; /* the kubelet or a job file says so, whether or not a process is there */
    unsigned process_count;
    double memory_bytes;
    double utilization; /* of its MIG instance, if it is in one */
    double share;       /* of the card's energy; those of a card add up to 1 */
};

/* A zeroed struct says that they are not known. */
struct tenancy_list {
    bool known;
    enum division division;
    struct tenancy *items;
    size_t count;
};

/* Finds or adds a tenancy; NULL if the list is full. It moves when the next is added. */
struct tenancy *tenancy_list_add(struct tenancy_list *list, const struct tenant *tenant,
                                 int mig_instance);
void tenancy_list_free(struct tenancy_list *list);

/* The members "tenants" and "divided_by" of a card's object. */
void tenancy_list_add_json(const struct tenancy_list *list, cJSON *card);
void tenancy_list_from_json(struct tenancy_list *list, const cJSON *card);
