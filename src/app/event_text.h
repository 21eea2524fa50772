/* An event of /events, as people read it. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

/* Adds all but its time, as in "pci-0000-02-00-0 cleared link_narrowed by root: ...". */
void event_text_add(struct buffer *text, const cJSON *event);
