#include "http/idempotency.h"

#include "base/text.h"

#include <string.h>

bool idempotency_is_valid(const char *key)
{
    size_t length = 0;
    while (key[length] > ' ' && key[length] <= '~')
        length++;
    return length > 0 && length < IDEMPOTENCY_KEY_SIZE && !key[length];
}

const struct idempotency_entry *idempotency_find(const struct idempotency *keys, const char *key)
{
    for (size_t i = 0; i < IDEMPOTENCY_KEYS; i++)
        if (strcmp(keys->entries[i].key, key) == 0)
            return &keys->entries[i];
    return NULL;
}

void idempotency_add(struct idempotency *keys, const char *key, uint64_t body_hash,
                     const char *job_id)
{
    struct idempotency_entry *entry = &keys->entries[keys->added++ % IDEMPOTENCY_KEYS];
    text_copy(entry->key, sizeof entry->key, key);
    text_copy(entry->job_id, sizeof entry->job_id, job_id);
    entry->body_hash = body_hash;
}

void idempotency_forget(struct idempotency *keys, const char *job_id)
{
    for (size_t i = 0; i < IDEMPOTENCY_KEYS; i++)
        if (strcmp(keys->entries[i].job_id, job_id) == 0)
            keys->entries[i] = (struct idempotency_entry){0};
}
