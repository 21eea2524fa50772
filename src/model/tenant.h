/* A tenant is who has a card: a Slurm job, a pod, a container outside Kubernetes, or a user. */
#pragma once

#include "model/device.h"

enum {
    CONTAINER_ID_DIGITS = 64,
    TENANT_NAME_SIZE = ID_SIZE + NAME_SIZE,
};

/* The first of these that is known says what a tenant is. */
enum tenant_kind {
    TENANT_SLURM_JOB,
    TENANT_POD,
    TENANT_CONTAINER,
    TENANT_USER,
    TENANT_UNKNOWN,
};

/* Unknown text is empty, so a zeroed struct is the unknown tenant. */
struct tenant {
    char slurm_job[ID_SIZE];
    char pod_uid[UUID_SIZE];
    char pod[NAME_SIZE];
    char pod_namespace[ID_SIZE];
    char container_name[ID_SIZE];
    char container_id[CONTAINER_ID_DIGITS + 1];
    char user[ID_SIZE]; /* the uid in digits, if it has no name */
    bool has_uid;
    unsigned uid;
};

enum tenant_kind tenant_kind(const struct tenant *tenant);

/* Whether both are one job, pod, container or user. A pod's containers are one tenant. */
bool tenant_is_same(const struct tenant *first, const struct tenant *second);

/* Takes over whatever the other knows. */
void tenant_update(struct tenant *tenant, const struct tenant *other);

/* The one name to show, such as 77, team/train-0 or alice. */
void tenant_name(const struct tenant *tenant, char out[TENANT_NAME_SIZE]);

/* Its members in an object that may have others. */
void tenant_add_json(const struct tenant *tenant, cJSON *object);
struct tenant tenant_from_json(const cJSON *object);
