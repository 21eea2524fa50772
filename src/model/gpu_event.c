#include "model/gpu_event.h"

#include "base/mem.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FOLD_FROM = 256,
    XID_RECOVERY_ACTION_CHANGED = 154,
    MAX_QUEUED = 8192, /* more than every Xid on each of 32 cards */
};

const char *const gpu_event_kind_names[] = {"xid", "sxid", "hang", "reset", "reset_failed", NULL};

/* The line ends as in "changed from 0x0 (None) to 0x2 (Node Reboot Required)". */
double gpu_event_recovery_action(const struct gpu_event *event)
{
    static const char before_action[] = ") to 0x";
    const char *found = strstr(event->text, before_action);
    if (event->kind != GPU_EVENT_XID || event->code != XID_RECOVERY_ACTION_CHANGED || !found)
        return NAN;
    return (double)strtoul(found + strlen(before_action), NULL, 16);
}

static bool can_fold(const struct gpu_event *a, const struct gpu_event *b)
{
    return a->kind == b->kind && a->code == b->code && a->fatal == b->fatal &&
           a->repeat == b->repeat && (a->log_sequence > 0) == (b->log_sequence > 0) &&
           strcmp(a->pci_address, b->pci_address) == 0 && strcmp(a->uuid, b->uuid) == 0;
}

static void remove_at(struct gpu_event_queue *queue, size_t position)
{
    queue->count--;
    memmove(queue->items + position, queue->items + position + 1,
            (queue->count - position) * sizeof *queue->items);
}

/* Removes the newest event that this one can fold, and returns its count; or 0. */
static unsigned remove_like(struct gpu_event_queue *queue, const struct gpu_event *event)
{
    for (size_t after = queue->count; after > 0; after--) {
        if (can_fold(&queue->items[after - 1], event)) {
            unsigned count = queue->items[after - 1].count;
            remove_at(queue, after - 1);
            return count;
        }
    }
    return 0;
}

void gpu_event_queue_add(struct gpu_event_queue *queue, const struct gpu_event *event)
{
    uint64_t count = event->count;
    if (queue->count >= FOLD_FROM)
        count += remove_like(queue, event);
    if (queue->count == MAX_QUEUED)
        return;
    queue->items = mem_resize(queue->items, queue->count + 1, sizeof *queue->items);
    queue->items[queue->count] = *event;
    queue->items[queue->count].count = (unsigned)MIN(count, UINT_MAX);
    queue->count++;
}

bool gpu_event_queue_take(struct gpu_event_queue *queue, struct gpu_event *event)
{
    if (!queue->count)
        return false;
    *event = queue->items[0];
    remove_at(queue, 0);
    return true;
}

void gpu_event_queue_free(struct gpu_event_queue *queue)
{
    free(queue->items);
    *queue = (struct gpu_event_queue){0};
}
