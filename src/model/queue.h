/* The jobs that have not ended, oldest first, with a bound on those that wait. */
#pragma once

#include "model/job.h"

struct queue {
    size_t capacity; /* jobs in the queued state; running ones do not count */
    struct job *first;
};

size_t queue_length(const struct queue *queue);
bool queue_is_full(const struct queue *queue);

/* The queue borrows the job until it is removed. It must not be full. */
void queue_push(struct queue *queue, struct job *job);
void queue_remove(struct queue *queue, struct job *job);
