/* The jobs in memory, oldest first, with a bound on those that wait. One that has ended stays until
 * it is stored and nobody uses it. */
#pragma once

#include "model/job.h"

struct queue {
    size_t capacity; /* jobs in the queued state; running ones do not count */
    struct job *first;
};

size_t queue_length(const struct queue *queue);
bool queue_is_full(const struct queue *queue);

/* Whether a job has not ended. */
bool queue_has_work(const struct queue *queue);

/* By id, in any letter case; or NULL. */
struct job *queue_find(const struct queue *queue, const char *id);

/* The queue borrows the job until it is removed. */
void queue_push(struct queue *queue, struct job *job);
void queue_remove(struct queue *queue, struct job *job);
