/* An owner's settings and environment, and whether a command's own are the same. */
#pragma once

#include "base/json.h"
#include "service/settings.h"

/* This process's, for the caller to delete. */
cJSON *setup_describe(const struct settings *settings);

bool setup_is_daemon(const cJSON *setup);

/* Whether the two see the same cards: no mask, device cgroup or container sets them apart. */
bool setup_has_same_view(const cJSON *ours, const cJSON *theirs);

/* The names of what differs, between commas, for the caller to free; "" if nothing does. What
 * travels with a request is left out. */
enum setup_part {
    SETUP_TYPED,  /* the settings in `typed` */
    SETUP_CHOSEN, /* our other settings that are not at their defaults, and the loader's variables
                   */
    SETUP_ALL,
};
char *setup_list_differences(const cJSON *ours, const cJSON *theirs, enum setup_part part,
                             const char *typed);
