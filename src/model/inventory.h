/* Every platform and device of the machine in one list, with ids that stay put. */
#pragma once

#include "model/device.h"
#include "model/problem.h"

/* Platforms and devices are borrowed from whoever found them. A zeroed struct is empty. */
struct inventory {
    struct platform **platforms;
    size_t platform_count;
    struct device **devices;
    size_t device_count;
    struct problems problems;
};

/* Adds a driver's lists of platforms and devices. Drivers must come in a fixed order. */
void inventory_add(struct inventory *inventory, struct platform *platforms, struct device *devices);

/* Once all are added: orders them, gives the ids and indexes, links a card's listings and marks the
 * default, which is what the configured selector (or "") picks. */
void inventory_finish(struct inventory *inventory, const char *default_selector);

void inventory_clear(struct inventory *inventory);

/* By id, in any letter case. NULL if there is none. */
const struct platform *inventory_platform(const struct inventory *inventory, const char *id);
const struct device *inventory_device(const struct inventory *inventory, const char *id);

/* With an OpenCL driver or not. */
bool inventory_has_gpu(const struct inventory *inventory);

/* Whether the machine's health hangs on a device: each GPU once, or where there is none, the
 * default device. */
bool inventory_checks(const struct inventory *inventory, const struct device *device);

/* selector.c */

/* The devices that a selector picks among those that OpenCL can run on, in a NULL-terminated array
 * that the caller frees. A selector is a list of items between commas or spaces. NULL, with the
 * error, if an item picks none. */
const struct device **inventory_select(const struct inventory *inventory, const char *selector,
                                       struct error *error);

/* The steps of that. This takes the next item off a selector; false once there is none. */
bool inventory_next_selector(const char **list, char item[NAME_SIZE]);
/* Sets the marks, one for each device, of those that an item picks. False if it picks none. */
bool inventory_mark(const struct inventory *inventory, const char *item, bool *marks);
/* The same among all devices, with an OpenCL driver or not. */
bool inventory_mark_any(const struct inventory *inventory, const char *item, bool *marks);
const struct device **inventory_marked(const struct inventory *inventory, const bool *marks);
void inventory_explain_no_match(const struct inventory *inventory, const char *selector,
                                struct error *error);

/* Whether an item is a card's id, PCI address, UUID or serial. The card need not be here. */
struct known_card;
bool selector_names_card(const char *item, const struct known_card *card);
