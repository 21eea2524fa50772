#include "model/inventory.h"

#include "base/mem.h"
#include "base/text.h"
#include "model/identity.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

void inventory_add(struct inventory *inventory, struct platform *platforms, struct device *devices)
{
    for (; platforms; platforms = platforms->next) {
        inventory->platforms = mem_resize(inventory->platforms, inventory->platform_count + 1,
                                          sizeof(struct platform *));
        inventory->platforms[inventory->platform_count++] = platforms;
    }
    for (; devices; devices = devices->next) {
        inventory->devices =
            mem_resize(inventory->devices, inventory->device_count + 1, sizeof(struct device *));
        inventory->devices[inventory->device_count++] = devices;
    }
}

/* A vendor's own driver comes before a general one, so that it is the one that stands for a card;
 * second listings come last, so that gpu:1 is another card than gpu:0. */
static int rank(const struct device *device)
{
    static const char *const general[] = {"Clover", "rusticl", "Portable Computing Language",
                                          "clvk", NULL};
    int driver = !device->platform ? 2 : text_find(general, device->platform->name) >= 0;
    return (device->same_as ? 100 : 0) + (int)device->type * 3 + driver;
}

static void sort_devices(struct inventory *inventory)
{
    /* An insertion sort, because it keeps the drivers' order among equals. */
    struct device **devices = inventory->devices;
    for (size_t i = 1; i < inventory->device_count; i++) {
        struct device *device = devices[i];
        size_t at = i;
        for (; at && rank(devices[at - 1]) > rank(device); at--)
            devices[at] = devices[at - 1];
        devices[at] = device;
    }
}

static const char *card_address(const struct device *device)
{
    return device->card_address[0] ? device->card_address : device->pci_address;
}

static bool comes_before(const struct device *a, const struct device *b)
{
    if ((a->vendor_id == VENDOR_NVIDIA) != (b->vendor_id == VENDOR_NVIDIA))
        return a->vendor_id == VENDOR_NVIDIA;
    return card_address(a)[0] &&
           (!card_address(b)[0] || strcmp(card_address(a), card_address(b)) < 0);
}

static const struct device *find_first_unnumbered(const struct inventory *inventory)
{
    const struct device *first = NULL;
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *device = inventory->devices[i];
        if (device->type == DEVICE_GPU && !device->same_as && device->card_index < 0 &&
            (!first || comes_before(device, first)))
            first = device;
    }
    return first;
}

/* NVML's cards keep its numbers, which are nvidia-smi's. The rest follow in the order of the bus,
 * as the vendors' tools have them. All listings and partitions of a card share its number. */
static void number_cards(struct inventory *inventory)
{
    int next = 0;
    for (size_t i = 0; i < inventory->device_count; i++) {
        struct device *device = inventory->devices[i];
        const struct card_names *names = &device_card(device)->card_names;
        device->card_index = names->is_numbered ? (int)MIN(names->index, INT16_MAX) : -1;
        next = MAX(next, device->card_index + 1);
    }
    for (const struct device *first = NULL; (first = find_first_unnumbered(inventory)); next++) {
        for (size_t i = 0; i < inventory->device_count; i++) {
            struct device *device = inventory->devices[i];
            if (device_card(device) == first ||
                (card_address(first)[0] && strcmp(card_address(first), card_address(device)) == 0))
                device->card_index = next;
        }
    }
}

static void mark_default(struct inventory *inventory, const char *selector)
{
    struct error error;
    bool configured = selector[0] && strcasecmp(selector, "default") != 0;
    const struct device **chosen =
        inventory_select(inventory, configured ? selector : "all", &error);
    if (!chosen && configured)
        problems_add(&inventory->problems, "no_default_device",
                     "Set bench.default_device to one of the ids at /devices, or leave it empty.",
                     "bench.default_device is '%s', which matches no device", selector);
    for (size_t i = 0; chosen && i < inventory->device_count; i++)
        if (inventory->devices[i] == chosen[0])
            inventory->devices[i]->is_default = inventory->devices[i]->platform->is_default = true;
    free(chosen);
}

void inventory_finish(struct inventory *inventory, const char *default_selector)
{
    for (size_t i = 0; i < inventory->platform_count; i++)
        inventory->platforms[i]->is_default = false;
    for (size_t i = 0; i < inventory->device_count; i++) {
        inventory->devices[i]->is_default = false;
        inventory->devices[i]->same_as = NULL;
    }
    sort_devices(inventory);
    identity_assign(inventory);
    sort_devices(inventory);
    number_cards(inventory);
    mark_default(inventory, default_selector);
}

void inventory_clear(struct inventory *inventory)
{
    free(inventory->platforms);
    free(inventory->devices);
    problems_clear(&inventory->problems);
    *inventory = (struct inventory){0};
}

const struct platform *inventory_platform(const struct inventory *inventory, const char *id)
{
    for (size_t i = 0; i < inventory->platform_count; i++)
        if (strcasecmp(inventory->platforms[i]->id, id) == 0)
            return inventory->platforms[i];
    return NULL;
}

const struct device *inventory_device(const struct inventory *inventory, const char *id)
{
    for (size_t i = 0; i < inventory->device_count; i++)
        if (strcasecmp(inventory->devices[i]->id, id) == 0)
            return inventory->devices[i];
    return NULL;
}

bool inventory_has_gpu(const struct inventory *inventory)
{
    return inventory->device_count && inventory->devices[0]->type == DEVICE_GPU; /* by rank() */
}

bool inventory_checks(const struct inventory *inventory, const struct device *device)
{
    return inventory_has_gpu(inventory) ? device->type == DEVICE_GPU && !device->same_as
                                        : device->is_default;
}
