#include "model/inventory.h"

#include "base/buffer.h"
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

/* Reads TYPE or TYPE:INDEX. The type is -1 if the selector is not of that form. */
static int parse_type(const char *selector, double *index)
{
    char name[ID_SIZE];
    text_format(name, sizeof name, "%.*s", (int)strcspn(selector, ":"), selector);
    int type = text_find(device_type_names, name);
    const char *colon = strchr(selector, ':');
    *index = 0;
    return !colon || (type <= DEVICE_CUSTOM && text_to_number(colon + 1, index)) ? type : -1;
}

void inventory_explain_no_match(const struct inventory *inventory, const char *selector,
                                struct error *error)
{
    struct buffer ids = {0};
    for (size_t i = 0; i < inventory->device_count; i++)
        if (inventory->devices[i]->platform)
            buffer_add_item(&ids, ", ", inventory->devices[i]->id);
    if (!ids.length)
        error_set(error, "no_device",
                  "device: OpenCL has no device here; the problems at /devices, or in "
                  "`clvitals info`, say why");
    else
        error_set(
            error, "no_device",
            "device: '%.64s' matches no device that OpenCL can run on; use default, all, gpus, a "
            "type with an optional index (gpu, gpu:1, cpu) or one of %s",
            selector, ids.data);
    buffer_free(&ids);
}

bool inventory_next_selector(const char **list, char item[NAME_SIZE])
{
    if (!*list)
        return false;
    size_t length = strcspn(*list, ",");
    text_format(item, NAME_SIZE, "%.*s", (int)MIN(length, NAME_SIZE), *list);
    *list = (*list)[length] ? *list + length + 1 : NULL;
    return true;
}

bool inventory_mark(const struct inventory *inventory, const char *item, bool *marks)
{
    bool found = false;
    double index = 0;
    int type = parse_type(item, &index);
    for (size_t i = 0, of_type = 0; i < inventory->device_count; i++) {
        const struct device *device = inventory->devices[i];
        if (!device->platform)
            continue;
        if (type == DEVICE_ALL || (type == DEVICE_DEFAULT && device->is_default) ||
            (type == (int)device->type && (double)of_type++ == index) ||
            (strcasecmp(item, "gpus") == 0 && device_is_runnable_gpu(device)) ||
            strcasecmp(device->id, item) == 0) {
            marks[i] = true;
            found = true;
        }
    }
    return found;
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
