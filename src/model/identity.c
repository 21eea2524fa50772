#include "model/identity.h"

#include "base/mem.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    PLATFORM_SLUG_SIZE = 20, /* leaves room for a card's id in front and a number behind */
};

/* Lower-case letters and digits with single hyphens between them, less marks such as "(R)". */
static void make_slug(const char *text, char *out, size_t size)
{
    size_t length = 0;
    bool gap = false;
    for (const char *at = text; *at && length + 2 < size; at++) {
        if (*at == '(' && strchr(at, ')'))
            at = strchr(at, ')');
        if (!isalnum((unsigned char)*at)) {
            gap = length > 0;
            continue;
        }
        if (gap)
            out[length++] = '-';
        out[length++] = (char)tolower((unsigned char)*at);
        gap = false;
    }
    out[length] = '\0';
}

void identity_from_pci(const char *pci_address, char id[ID_SIZE])
{
    char slug[PCI_ADDRESS_SIZE];
    make_slug(pci_address, slug, sizeof slug);
    snprintf(id, ID_SIZE, "pci-%s", slug);
}

/* Writes the wanted id, or with -2, -3 and so on if it is taken. */
static void claim(const struct inventory *inventory, const char *wanted, char id[ID_SIZE])
{
    char tried[ID_SIZE];
    text_copy(tried, sizeof tried, wanted);
    for (unsigned n = 2; inventory_platform(inventory, tried) || inventory_device(inventory, tried);
         n++)
        text_format(tried, sizeof tried, "%.56s-%u", wanted, n);
    memcpy(id, tried, ID_SIZE);
}

static void name_platform(const struct inventory *inventory, struct platform *platform)
{
    static const char *const long_names[] = {"Portable Computing Language",
                                             "AMD Accelerated Parallel Processing", NULL};
    static const char *const short_names[] = {"pocl", "amd"};
    int known = text_find(long_names, platform->name);
    char slug[PLATFORM_SLUG_SIZE];
    make_slug(known >= 0 ? short_names[known] : platform->name, slug, sizeof slug);
    /* An id must not read as one of the other selectors. */
    claim(inventory, slug[0] && text_find(device_type_names, slug) < 0 ? slug : "platform",
          platform->id);
}

/* Whether the UUID names this very device. CPU drivers, Mali and Mesa put a model number or a
 * version there: mostly zeros, or text, or the same for two devices of one platform. */
static bool has_true_uuid(const struct inventory *inventory, const struct device *device)
{
    size_t zeros = 0;
    for (const char *at = device->uuid; *at; at++)
        zeros += *at == '0';
    if (!device->uuid[0] || device->type == DEVICE_CPU || zeros >= 12 ||
        strstr(device->name, "Mali"))
        return false;
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *other = inventory->devices[i];
        if (other != device && other->platform == device->platform &&
            strcmp(other->uuid, device->uuid) == 0)
            return false;
    }
    return true;
}

static bool is_same_card(const struct inventory *inventory, const struct device *a,
                         const struct device *b)
{
    if (a->pci_address[0] && b->pci_address[0])
        return strcmp(a->pci_address, b->pci_address) == 0;
    return strcmp(a->uuid, b->uuid) == 0 && has_true_uuid(inventory, a) &&
           has_true_uuid(inventory, b);
}

/* Whether the listing, or one of the first `count` that is the same, belongs to this platform. */
static bool is_listed_by(const struct inventory *inventory, size_t count,
                         const struct device *device, const struct platform *platform)
{
    for (size_t i = 0; i < count; i++)
        if (device_card(inventory->devices[i]) == device &&
            inventory->devices[i]->platform == platform)
            return true;
    return false;
}

static void name_device(const struct inventory *inventory, size_t position)
{
    struct device *device = inventory->devices[position];
    size_t earlier_of_type = 0;
    for (size_t i = 0; i < position; i++) {
        const struct device *other = inventory->devices[i];
        /* One platform never lists a device twice, whatever addresses it gives. */
        if (!device->same_as && is_same_card(inventory, other, device) &&
            !is_listed_by(inventory, position, device_card(other), device->platform))
            device->same_as = device_card(other);
        earlier_of_type += other->platform == device->platform && other->type == device->type;
    }
    const char *platform_id = device->platform ? device->platform->id : "sysfs";
    char wanted[ID_SIZE];
    if (device->same_as)
        text_format(wanted, sizeof wanted, "%s-%s", device->same_as->id, platform_id);
    else if (device->pci_address[0])
        identity_from_pci(device->pci_address, wanted);
    else if (has_true_uuid(inventory, device))
        text_format(wanted, sizeof wanted, "uuid-%s", device->uuid);
    else
        text_format(wanted, sizeof wanted, "%s-%s-%zu", platform_id,
                    device_type_names[device->type], earlier_of_type);
    claim(inventory, wanted, device->id);
}

void identity_assign(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->platform_count; i++)
        inventory->platforms[i]->id[0] = '\0';
    for (size_t i = 0; i < inventory->device_count; i++)
        inventory->devices[i]->id[0] = '\0';
    for (size_t i = 0; i < inventory->platform_count; i++)
        name_platform(inventory, inventory->platforms[i]);
    for (size_t i = 0; i < inventory->device_count; i++)
        name_device(inventory, i);
}
