/* What to do about a finding, with commands that name its card and work as they are printed. */
#pragma once

#include "base/buffer.h"
#include "health/reason.h"

struct hint_target {
    const char *device_id;  /* "" for the machine */
    const char *listing_id; /* for a run that tests the finding again; NULL if there can be none */
    const char *state_dir;  /* "" if commands find the owner without being told */
};

void hint_write(struct buffer *text, const struct finding *finding, enum action action,
                const struct hint_target *target);
