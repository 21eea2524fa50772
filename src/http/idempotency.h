/* The keys by which a client repeats a request for a job and gets the same job. For src/http
 * alone. */
#pragma once

#include "model/job.h"

enum {
    IDEMPOTENCY_KEY_SIZE = 129,
    IDEMPOTENCY_KEYS = 1000,
};

struct idempotency_entry {
    char key[IDEMPOTENCY_KEY_SIZE]; /* "" if the entry is free */
    uint64_t body_hash;
    char job_id[JOB_ID_SIZE];
};

/* The latest keys; a new one takes the place of the oldest. Zeroed is empty. */
struct idempotency {
    struct idempotency_entry entries[IDEMPOTENCY_KEYS];
    size_t added;
};

bool idempotency_is_valid(const char *key);

/* The key is valid. NULL if it is not known. */
const struct idempotency_entry *idempotency_find(const struct idempotency *keys, const char *key);
void idempotency_add(struct idempotency *keys, const char *key, uint64_t body_hash,
                     const char *job_id);

/* Frees the key of a job that came to nothing, so that it can be asked for again. */
void idempotency_forget(struct idempotency *keys, const char *job_id);
