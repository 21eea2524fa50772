/* Which card, and which part of it, each OpenCL listing is. */
#include "model/card.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

struct card *cards_find(struct card *cards, const struct device *device)
{
    for (struct card *card = cards; card; card = card->next)
        if (device_card(card->device) == device_card(device) ||
            (device->card_address[0] && strcmp(card->own.pci_address, device->card_address) == 0))
            return card;
    return NULL;
}

/* A Mali has no address, and its UUID names the model; so it joins only where it is the only one.
 */
static struct device *find_only_mali(const struct card *cards, const struct inventory *inventory)
{
    size_t count = 0;
    for (; cards; cards = cards->next)
        count += !cards->own.pci_address[0];
    struct device *found = NULL;
    for (size_t i = 0; i < inventory->device_count; i++) {
        struct device *device = inventory->devices[i];
        if (!device->platform || device->pci_address[0] || !strstr(device->name, "Mali"))
            continue;
        if (found && found->platform == device->platform)
            return NULL;
        found = found ? found : device;
    }
    return count == 1 ? found : NULL;
}

/* These three take an address as pci_address_parse() writes it, and not an empty one. */
static char function_of(const char *address)
{
    return address[strlen(address) - 1];
}

static size_t domain_length(const char *address)
{
    return strcspn(address, ":");
}

static bool has_same_bus_and_device(const char *a, const char *b)
{
    return strncmp(a + domain_length(a), b + domain_length(b), strlen(":00:00.")) == 0;
}

static bool could_be(const struct card *card, const struct device *device)
{
    return card->source == SOURCE_SYSFS && card->own.pci_address[0] &&
           has_same_bus_and_device(card->own.pci_address, device->listed_pci_address);
}

/* How many of the cards that a listing could be come before this address; with NULL, all. */
static size_t count_candidates(const struct card *cards, const struct device *device,
                               const char *before)
{
    size_t count = 0;
    for (const struct card *card = cards; card; card = card->next)
        count += could_be(card, device) && (!before || strcmp(card->own.pci_address, before) < 0);
    return count;
}

/* How many cards the listing's platform shows at its bus and device, up to an index. A card's
 * partitions follow its function 0. */
static size_t count_listed_cards(const struct inventory *inventory, const struct device *device,
                                 unsigned last_index)
{
    size_t count = 0;
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *other = inventory->devices[i];
        count += other->platform == device->platform && other->index <= last_index &&
                 other->listed_pci_address[0] && function_of(other->listed_pci_address) == '0' &&
                 has_same_bus_and_device(other->listed_pci_address, device->listed_pci_address);
    }
    return count;
}

/* AMD's OpenCL gives no PCI domain, and the cards of an MI300A or of a cloud machine differ in
 * nothing else. It lists them in the order of their addresses. If it shows only some of them,
 * nothing tells which, and a guess would blame the wrong card. */
static void find_domain(const struct card *cards, const struct inventory *inventory,
                        struct device *device)
{
    size_t candidates = count_candidates(cards, device, NULL);
    if (!candidates)
        return;
    device->pci_address[0] = '\0';
    if (candidates > 1 && count_listed_cards(inventory, device, UINT32_MAX) != candidates)
        return;
    size_t place = candidates > 1 ? count_listed_cards(inventory, device, device->index) : 1;
    const char *listed = device->listed_pci_address;
    for (const struct card *card = cards; card; card = card->next) {
        const char *address = card->own.pci_address;
        if (could_be(card, device) && count_candidates(cards, device, address) + 1 == place)
            text_format(device->pci_address, PCI_ADDRESS_SIZE, "%.*s%s",
                        (int)domain_length(address), address, listed + domain_length(listed));
    }
}

/* Any driver that gives two devices one address has left their domains out. */
static bool shares_address(const struct inventory *inventory, const struct device *device)
{
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *other = inventory->devices[i];
        if (other != device && other->platform == device->platform &&
            strcmp(other->listed_pci_address, device->listed_pci_address) == 0)
            return true;
    }
    return false;
}

static void find_address(const struct card *cards, const struct inventory *inventory,
                         struct device *device)
{
    if (device->listed_pci_address[0]) {
        memcpy(device->pci_address, device->listed_pci_address, PCI_ADDRESS_SIZE);
        if (device->lacks_pci_domain || shares_address(inventory, device))
            find_domain(cards, inventory, device);
        return;
    }
    /* Where OpenCL gives no address, NVML's UUID finds it. */
    for (const struct card *card = cards; card && device->uuid[0]; card = card->next)
        if (strcmp(device->uuid, card->own.uuid) == 0)
            memcpy(device->pci_address, card->own.pci_address, PCI_ADDRESS_SIZE);
}

/* AMD puts a partition's number in place of the function, which then does not exist on the bus. */
static struct card *find_card_at(struct card *cards, const char *address)
{
    struct card *partitioned = NULL;
    for (struct card *card = cards; card && address[0]; card = card->next) {
        if (strcmp(card->own.pci_address, address) == 0)
            return card;
        if (card->source == SOURCE_SYSFS && card->partition_mode[0] &&
            strncmp(card->own.pci_address, address, strlen(address) - 1) == 0)
            partitioned = card;
    }
    return partitioned;
}

static size_t count_earlier_at_address(const struct inventory *inventory,
                                       const struct device *device)
{
    size_t count = 0;
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *other = inventory->devices[i];
        count += other->platform == device->platform && other->index < device->index &&
                 strcmp(other->pci_address, device->pci_address) == 0;
    }
    return count;
}

/* A MIG device's name includes its size, since another layout may put a larger one in its place. */
static void name_partition(const struct card *card, const struct inventory *inventory,
                           struct device *device)
{
    const char *mode = card->partition_mode;
    double units = fmax(device->compute_units, 0);
    if (card->source == SOURCE_SYSFS)
        text_format(device->partition, ID_SIZE, "%s-%c", mode, function_of(device->pci_address));
    else if (device->uuid[0] && strcmp(device->uuid, card->own.uuid) != 0)
        text_format(device->partition, ID_SIZE, "%s-%.8s-%.0fcu", mode, device->uuid, units);
    else
        text_format(device->partition, ID_SIZE, "%s-%zu-%.0fcu", mode,
                    count_earlier_at_address(inventory, device), units);
}

static void join_listing(struct card *cards, const struct inventory *inventory,
                         struct device *device)
{
    device->card_address[0] = '\0';
    device->partition[0] = '\0';
    struct card *card = find_card_at(cards, device->pci_address);
    if (!card)
        return;
    memcpy(device->card_address, card->own.pci_address, PCI_ADDRESS_SIZE);
    if (card->partition_mode[0])
        name_partition(card, inventory, device);
    if (!card->device)
        card->device = device;
}

/* After a rescan, another card may have the number that a lost one had. */
static bool has_own_number(const struct card *cards, const struct card *card)
{
    for (const struct card *other = cards; other && card->state != CARD_UP; other = other->next)
        if (other->source == SOURCE_NVML && other->index == card->index && other->state == CARD_UP)
            return false;
    return card->source == SOURCE_NVML;
}

static void copy_names(const struct card *cards, struct device *device)
{
    struct card_names *names = &device->card_names;
    *names = (struct card_names){0};
    for (const struct card *card = cards; card; card = card->next) {
        if (card->device != device &&
            (!device->card_address[0] || strcmp(card->own.pci_address, device->card_address) != 0))
            continue;
        *names = (struct card_names){
            .is_numbered = has_own_number(cards, card), .index = card->index, .minor = card->minor};
        memcpy(names->serial, card->serial, ID_SIZE);
        memcpy(names->unique_id, card->unique_id, ID_SIZE);
    }
}

void cards_join(struct card *cards, struct inventory *inventory, bool complete)
{
    for (struct card *card = cards; card; card = card->next)
        card->device = card->own.pci_address[0] ? NULL : find_only_mali(cards, inventory);
    for (size_t i = 0; i < inventory->device_count; i++)
        find_address(cards, inventory, inventory->devices[i]);
    for (size_t i = 0; i < inventory->device_count; i++)
        join_listing(cards, inventory, inventory->devices[i]);
    for (struct card *card = cards; card; card = card->next) {
        if (card->device)
            continue;
        card->device = &card->own;
        memcpy(card->own.card_address, card->own.pci_address, PCI_ADDRESS_SIZE);
        inventory_add(inventory, NULL, &card->own);
        if (complete)
            problems_add(&inventory->problems, "no_opencl_driver",
                         "To benchmark it, install its OpenCL driver (nvidia-opencl-icd, "
                         "rocm-opencl-icd, intel-opencl-icd or mesa-opencl-icd) and restart.",
                         "%s at %s is monitored, but no OpenCL device is known to be this card",
                         card->own.name, card->key);
    }
    for (size_t i = 0; i < inventory->device_count; i++)
        copy_names(cards, inventory->devices[i]);
}
