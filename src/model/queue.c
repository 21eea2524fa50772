#include "model/queue.h"

#include <strings.h>

size_t queue_length(const struct queue *queue)
{
    size_t length = 0;
    for (const struct job *job = queue->first; job; job = job->next)
        length += job->state == JOB_QUEUED;
    return length;
}

bool queue_is_full(const struct queue *queue)
{
    return queue_length(queue) >= queue->capacity;
}

bool queue_has_work(const struct queue *queue)
{
    for (const struct job *job = queue->first; job; job = job->next)
        if (!job_has_ended(job))
            return true;
    return false;
}

struct job *queue_find(const struct queue *queue, const char *id)
{
    struct job *job = queue->first;
    while (job && strcasecmp(job->id, id) != 0)
        job = job->next;
    return job;
}

/* The link that points at the job; for NULL, the one at the end. */
static struct job **link_to(struct queue *queue, const struct job *job)
{
    struct job **link = &queue->first;
    while (*link && *link != job)
        link = &(*link)->next;
    return link;
}

void queue_push(struct queue *queue, struct job *job)
{
    job->next = NULL;
    *link_to(queue, NULL) = job;
}

void queue_remove(struct queue *queue, struct job *job)
{
    *link_to(queue, job) = job->next;
    job->next = NULL;
}
