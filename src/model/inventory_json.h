/* The inventory as the API and `clvitals info --json` show it. The caller deletes each tree. */
#pragma once

#include "model/inventory.h"

/* `full` adds every property that the driver reports. */
cJSON *platform_to_json(const struct inventory *inventory, const struct platform *platform,
                        bool full);
cJSON *device_to_json(const struct device *device, bool full);

/* Add the "platforms", "devices" or "problems" list to a page. */
void inventory_add_platforms_json(const struct inventory *inventory, cJSON *page, bool full);
void inventory_add_devices_json(const struct inventory *inventory, cJSON *page, bool full);
void inventory_add_problems_json(const struct inventory *inventory, cJSON *page);
