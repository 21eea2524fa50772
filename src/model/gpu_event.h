/* Something that a GPU's driver has reported, and the queue in which such events wait. */
#pragma once

#include "model/device.h"

enum gpu_event_kind {
    GPU_EVENT_XID,
    GPU_EVENT_SXID,         /* an NVSwitch's */
    GPU_EVENT_HANG,         /* a ring or engine timed out, and the driver deals with it */
    GPU_EVENT_RESET,        /* the driver reset the card, and it worked */
    GPU_EVENT_RESET_FAILED, /* the reset failed, or the driver has given the card up */
};
extern const char *const gpu_event_kind_names[];

enum {
    GPU_EVENT_TEXT_SIZE = 256
};

struct gpu_event {
    enum gpu_event_kind kind;
    unsigned code;                      /* of an Xid or SXid; else 0 */
    bool fatal;                         /* of an SXid */
    char pci_address[PCI_ADDRESS_SIZE]; /* the card's; for an SXid, the switch's */
    char uuid[UUID_SIZE];               /* the card's, if the kernel's log has given it; or "" */
    bool awaits_reset; /* by this line of the log, the driver had asked for a reset of that card */
    bool is_backlog;   /* the line was in the log when we opened it */
    int64_t wall_ms;
    uint64_t log_sequence; /* the kernel's sequence number + 1; 0 if it is not from the log */
    bool repeat;           /* the other source has already given this very event */
    unsigned count;        /* how many are folded into this one, which has the last one's details */
    char text[GPU_EVENT_TEXT_SIZE]; /* with no process's name, unless sensors.processes is on */
};

/* The recovery action that the log's line for an Xid 154 announces; else NaN. */
double gpu_event_recovery_action(const struct gpu_event *event);

/* A zeroed struct is empty. */
struct gpu_event_queue {
    struct gpu_event *items;
    size_t count;
};

/* A long queue folds an event into an earlier one of the same card and code, which then moves to
 * the end; so log sequence numbers stay in order. */
void gpu_event_queue_add(struct gpu_event_queue *queue, const struct gpu_event *event);

/* Takes the oldest. False if there is none. */
bool gpu_event_queue_take(struct gpu_event_queue *queue, struct gpu_event *event);

void gpu_event_queue_free(struct gpu_event_queue *queue);
