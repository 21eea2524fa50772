/* Counts each card's Xids once, though both NVML and the kernel's log may give the same one. They
 * share no id for it, so an Xid from one is paired with the next like Xid from the other. */
#pragma once

#include "model/gpu_event.h"

enum xid_origin {
    XID_FROM_LOG,
    XID_FROM_NVML,
};

/* A zeroed struct is empty. Its counts are in the order of their latest Xids. */
struct xid_tally {
    struct xid_count {
        char pci_address[PCI_ADDRESS_SIZE];
        char uuid[UUID_SIZE]; /* the card's, if the log has given it; or "" */
        unsigned code;
        uint64_t count;
        uint64_t unpaired_count; /* those that only one origin has given so far */
        enum xid_origin unpaired_origin;
        int64_t unpaired_ms; /* when the latest of them came */
    } * items;
    size_t count;
};

/* Returns false if the other origin has given this Xid already; else it is counted. */
bool xid_tally_add(struct xid_tally *tally, const struct gpu_event *xid, enum xid_origin origin,
                   int64_t now_ms);

/* Stops waiting for the other origin to give the Xids that came up to this time. */
void xid_tally_stop_pairing(struct xid_tally *tally, int64_t until_ms);

/* Forgets the counts of the card that was at this address. */
void xid_tally_forget(struct xid_tally *tally, const char *pci_address);

void xid_tally_free(struct xid_tally *tally);
