/* All that the health rules and the verdict go by. The service fills it in, and everything in it
 * is borrowed. */
#pragma once

#include "health/findings.h"
#include "health/reference.h"
#include "model/card.h"

/* A physical device that is here now, tied to what the ledger knows of it. */
struct subject {
    char holder[HOLDER_SIZE];
    const struct device *device; /* the first listing that stands for it */
    struct card *card;           /* NULL if it has no sensors */
    int64_t loaded_since_ms;     /* 0 while it is idle */
};

struct subjects {
    struct subject *items;
    size_t count;
};

/* What sysfs shows at a PCI address. */
enum slot_state {
    SLOT_EMPTY,
    SLOT_OCCUPIED,
    SLOT_PASSED_THROUGH, /* bound to vfio, for a virtual machine */
};

struct slot_view {
    enum slot_state state;
    char pci_model[ID_SIZE]; /* the ids of vendor and device; or "" */
};

struct health_inputs {
    struct ledger *ledger;
    struct event_log *events;
    struct subjects *subjects;
    const struct inventory *inventory;
    struct card *cards;
    struct slot_view (*view_slot)(const char *sysfs_root, const char *pci_address);
    const char *sysfs_root;
    int64_t wall_ms;

    const struct reference *reference;
    double tolerance;
    double expected_gpus;    /* NaN if this owner has no say in it */
    int64_t evidence_age_ms; /* how long a verified run speaks for a device with no readings */
    const char *boot_id;
    unsigned unopened_count;    /* cards that NVML counts and cannot open */
    bool settled;               /* every driver and sensor source has answered, or failed */
    bool confined;              /* a mask, a cgroup or a container hides cards from us */
    const char *driver_trouble; /* a problem behind which a GPU may be hidden; or NULL */

    /* Each of these is NULL, or says why it is so. */
    const char *unreadable;
    const char *unwritable;
    const char *pause;
    const char *state_dir; /* for commands in hints; "" if they find it by themselves */
};

/* For a card's holder, or "" for the machine. */
struct occasion health_occasion(const struct health_inputs *inputs, const char *holder);
