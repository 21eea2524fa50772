/* Selectors: the ways in which people, and other tools, name devices. */
#include "model/inventory.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "base/text.h"
#include "model/record.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* One item of a selector, in each of the forms that it can be read as. */
struct item {
    const char *text;
    int type; /* of TYPE or TYPE:N; or -1 */
    double place_in_type;
    long first_index; /* of N or N-M; or -1 */
    long last_index;
    long minor; /* of nvidiaN, a card's device file; or -1 */
    char pci_address[PCI_ADDRESS_SIZE];
    char uuid[UUID_SIZE];
};

static void read_type(struct item *item)
{
    char name[ID_SIZE];
    text_format(name, sizeof name, "%.*s", (int)strcspn(item->text, ":"), item->text);
    item->type = text_find(device_type_names, name);
    const char *colon = strchr(item->text, ':');
    if (colon && (item->type > DEVICE_CUSTOM || !text_to_number(colon + 1, &item->place_in_type)))
        item->type = -1;
}

/* -1 unless the text starts with a digit. */
static long read_number(const char *text, const char **rest)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);
    *rest = end;
    return isdigit((unsigned char)text[0]) ? number : -1;
}

static void read_numbers(struct item *item)
{
    const char *rest = NULL;
    item->first_index = read_number(item->text, &rest);
    item->last_index = *rest == '-' ? read_number(rest + 1, &rest) : item->first_index;
    if (*rest || item->last_index < item->first_index)
        item->first_index = -1;
    bool is_file = strncasecmp(item->text, "nvidia", strlen("nvidia")) == 0;
    long minor = is_file ? read_number(item->text + strlen("nvidia"), &rest) : -1;
    item->minor = *rest ? -1 : minor;
}

/* lspci leaves out domain 0. The kernel's Xid lines put PCI: in front and leave out the function.
 */
static void read_pci_address(struct item *item)
{
    const char *text = item->text;
    text += strncasecmp(text, "PCI:", strlen("PCI:")) == 0 ? strlen("PCI:") : 0;
    bool has_domain = strchr(text, ':') != strrchr(text, ':');
    char whole[NAME_SIZE];
    text_format(whole, sizeof whole, "%s%s%s", has_domain ? "" : "0:", text,
                strchr(text, '.') ? "" : ".0");
    pci_address_parse(whole, item->pci_address);
}

static struct item read_item(const char *text)
{
    struct item item = {.text = text};
    read_type(&item);
    read_numbers(&item);
    read_pci_address(&item);
    bool has_prefix = strncasecmp(text, "GPU-", 4) == 0 || strncasecmp(text, "MIG-", 4) == 0;
    uuid_parse(has_prefix ? text + 4 : text, item.uuid);
    return item;
}

static bool is_same(const char *asked, const char *known)
{
    return asked[0] && strcasecmp(asked, known) == 0;
}

static bool names_own_id(const struct item *item, const char *unique_id, const char *serial)
{
    return is_same(item->uuid, unique_id) || is_same(item->text, unique_id) ||
           is_same(item->text, serial);
}

/* What names a card picks each of its partitions, but no second listing. */
static bool names_card(const struct item *item, const struct device *device)
{
    const struct card_names *names = &device->card_names;
    return !device->same_as &&
           ((item->first_index >= 0 && device->card_index >= item->first_index &&
             device->card_index <= item->last_index) ||
            (names->is_numbered && item->minor == (long)names->minor) ||
            is_same(item->pci_address, device->pci_address) ||
            is_same(item->pci_address, device->card_address) || is_same(item->uuid, device->uuid) ||
            names_own_id(item, names->unique_id, names->serial));
}

bool selector_names_card(const char *text, const struct known_card *card)
{
    struct item item = read_item(text);
    const struct card_identity *identity = &card->identity;
    return is_same(text, identity->device_id) || is_same(item.pci_address, card->pci_address) ||
           is_same(item.uuid, identity->listed_uuid) ||
           names_own_id(&item, identity->unique_id, identity->serial);
}

static bool picks(const struct item *item, const struct device *device)
{
    return item->type == DEVICE_ALL || (item->type == DEVICE_DEFAULT && device->is_default) ||
           (is_same(item->text, "gpus") && device->type == DEVICE_GPU && !device->same_as) ||
           is_same(item->text, device->id) || names_card(item, device);
}

/* A range that reaches a card which is missing must not quietly come to mean the others. */
static bool has_whole_range(const struct inventory *inventory, const struct item *item,
                            bool only_runnable)
{
    if (item->first_index < 0 || item->first_index == item->last_index)
        return true;
    for (long index = item->first_index; index <= item->last_index; index++) {
        bool is_found = false;
        for (size_t i = 0; i < inventory->device_count; i++)
            is_found |= inventory->devices[i]->card_index == index &&
                        (inventory->devices[i]->platform || !only_runnable);
        if (!is_found)
            return false;
    }
    return true;
}

static bool mark(const struct inventory *inventory, const char *text, bool only_runnable,
                 bool *marks)
{
    struct item item = read_item(text);
    if (!has_whole_range(inventory, &item, only_runnable))
        return false;
    bool is_found = false;
    for (size_t i = 0, of_type = 0; i < inventory->device_count; i++) {
        const struct device *device = inventory->devices[i];
        bool is_of_type = device->platform && item.type == (int)device->type;
        if ((is_of_type && (double)of_type++ == item.place_in_type) ||
            ((device->platform || !only_runnable) && picks(&item, device))) {
            marks[i] = true;
            is_found = true;
        }
    }
    return is_found;
}

bool inventory_mark(const struct inventory *inventory, const char *item, bool *marks)
{
    return mark(inventory, item, true, marks);
}

bool inventory_mark_any(const struct inventory *inventory, const char *item, bool *marks)
{
    return mark(inventory, item, false, marks);
}

void inventory_explain_no_match(const struct inventory *inventory, const char *selector,
                                struct error *error)
{
    struct buffer ids = {0};
    for (size_t i = 0; i < inventory->device_count; i++)
        if (inventory->devices[i]->platform)
            buffer_add_item(&ids, ", ", inventory->devices[i]->id);
    if (!selector[0])
        error_set(error, "no_device", "device: an item is empty; is there a comma too many?%s%s",
                  ids.length ? " The ids are " : "", buffer_text(&ids));
    else if (!ids.length)
        error_set(error, "no_device",
                  "device: OpenCL has no device here; the problems at /devices, or in "
                  "`clvitals info`, say why");
    else
        error_set(
            error, "no_device",
            "device: '%.64s' matches no device that OpenCL can run on; use an index, a PCI "
            "address, a UUID, a serial, default, all, gpus, a type (gpu, gpu:1, cpu) or one of %s",
            selector, ids.data);
    buffer_free(&ids);
}

bool inventory_next_selector(const char **list, char item[NAME_SIZE])
{
    static const char spaces[] = " \t\r\n";
    if (!*list)
        return false;
    const char *start = *list + strspn(*list, spaces);
    size_t length = strcspn(start, ", \t\r\n");
    text_format(item, NAME_SIZE, "%.*s", (int)MIN(length, NAME_SIZE), start);
    const char *rest = start + length + strspn(start + length, spaces);
    *list = *rest ? rest + (*rest == ',') : NULL;
    return true;
}

const struct device **inventory_marked(const struct inventory *inventory, const bool *marks)
{
    const struct device **chosen =
        mem_alloc((inventory->device_count + 1) * sizeof(struct device *));
    size_t count = 0;
    for (size_t i = 0; i < inventory->device_count; i++)
        if (marks[i])
            chosen[count++] = inventory->devices[i];
    return chosen;
}

const struct device **inventory_select(const struct inventory *inventory, const char *selector,
                                       struct error *error)
{
    bool *marks = mem_alloc((inventory->device_count + 1) * sizeof *marks);
    bool valid = true;
    char item[NAME_SIZE];
    while (valid && inventory_next_selector(&selector, item))
        valid = inventory_mark(inventory, item, marks);
    if (!valid)
        inventory_explain_no_match(inventory, item, error);
    const struct device **chosen = valid ? inventory_marked(inventory, marks) : NULL;
    free(marks);
    return chosen;
}
