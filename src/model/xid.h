/* NVIDIA's Xid codes, and what each calls for. */
#pragma once

enum xid_remedy {
    XID_IGNORE,      /* informational, or unused */
    XID_APPLICATION, /* the program that was running is at fault */
    XID_WATCH,       /* no fault unless it repeats */
    /* An application can cause it too, and the driver's recovery action tells whether one did. */
    XID_RESET_IF_DRIVER_ASKS,
    XID_RESET,
    XID_REBOOT,
    XID_REPLACE,
    XID_INSPECT,
};

struct xid_info {
    unsigned code;
    enum xid_remedy remedy;
    const char *description;
    /* For XID_WATCH and XID_APPLICATION: this many within a day are a finding. 0 for never. */
    unsigned repeat_limit;
};

/* NULL for a code that is not known. */
const struct xid_info *xid_find(unsigned code);
