/* The GPU instances of an NVIDIA card in MIG mode. */
#pragma once

#include "model/device.h"
#include "model/reading.h"

enum {
    MAX_MIG_INSTANCES = 16,
    NO_MIG_INSTANCE = -1, /* in place of an id, for the whole card */
};

struct mig_instance {
    int id;
    char profile[LABEL_SIZE];  /* such as 3g.40gb; or "" */
    char uuids[8 * UUID_SIZE]; /* of its compute instances, between spaces; in a sampler only */
    struct reading reading;    /* what is its own: memory, activity and PCIe traffic */
};

/* A zeroed struct is empty. */
struct mig_list {
    struct mig_instance *items;
    size_t count;
};

/* NULL if there is none. */
struct mig_instance *mig_list_find(const struct mig_list *list, int id);

/* Finds or adds an instance; NULL if the list is full. It moves when the next is added. */
struct mig_instance *mig_list_add(struct mig_list *list, int id);
void mig_list_free(struct mig_list *list);

/* How many of the card's compute slices it has; NaN if that is unknown, or it is NULL. */
double mig_slice_count(const struct mig_instance *instance);

/* Whether an instance has its own value of this, and not its card's. */
bool mig_has_own(enum metric metric);

cJSON *mig_list_to_json(const struct mig_list *list);
void mig_list_from_json(struct mig_list *list, const cJSON *array);

/* An instance's id as a member of an object, where null is NO_MIG_INSTANCE. */
void mig_id_add_json(cJSON *object, const char *key, int id);
int mig_id_from_json(const cJSON *object, const char *key);
