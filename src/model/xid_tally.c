#include "model/xid_tally.h"

#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_COUNTS = 4096 /* far more than there are codes on a machine's cards */
};

static struct xid_count remove_at(struct xid_tally *tally, size_t position)
{
    struct xid_count removed = tally->items[position];
    tally->count--;
    memmove(tally->items + position, tally->items + position + 1,
            (tally->count - position) * sizeof *tally->items);
    return removed;
}

/* tally->count if there is none. */
static size_t find(const struct xid_tally *tally, const struct gpu_event *xid)
{
    for (size_t i = 0; i < tally->count; i++)
        if (tally->items[i].code == xid->code &&
            strcmp(tally->items[i].pci_address, xid->pci_address) == 0)
            return i;
    return tally->count;
}

bool xid_tally_add(struct xid_tally *tally, const struct gpu_event *xid, enum xid_origin origin,
                   int64_t now_ms)
{
    struct xid_count entry = {.code = xid->code};
    memcpy(entry.pci_address, xid->pci_address, PCI_ADDRESS_SIZE);
    size_t position = find(tally, xid);
    if (position < tally->count) {
        struct xid_count *known = &tally->items[position];
        if (known->unpaired_count && known->unpaired_origin != origin) {
            known->unpaired_count--;
            return false;
        }
        entry = remove_at(tally, position);
    } else if (tally->count == MAX_COUNTS) {
        remove_at(tally, 0);
    }
    if (ids_differ(entry.uuid, xid->uuid))
        entry.count = 0;
    if (xid->uuid[0])
        memcpy(entry.uuid, xid->uuid, UUID_SIZE);
    entry.count++;
    entry.unpaired_count++;
    entry.unpaired_origin = origin;
    entry.unpaired_ms = now_ms;
    tally->items = mem_resize(tally->items, tally->count + 1, sizeof *tally->items);
    tally->items[tally->count++] = entry;
    return true;
}

void xid_tally_stop_pairing(struct xid_tally *tally, int64_t until_ms)
{
    for (size_t i = 0; i < tally->count; i++)
        if (tally->items[i].unpaired_ms <= until_ms)
            tally->items[i].unpaired_count = 0;
}

void xid_tally_forget(struct xid_tally *tally, const char *pci_address)
{
    for (size_t after = tally->count; after > 0; after--)
        if (strcmp(tally->items[after - 1].pci_address, pci_address) == 0)
            remove_at(tally, after - 1);
}

void xid_tally_free(struct xid_tally *tally)
{
    free(tally->items);
    *tally = (struct xid_tally){0};
}
