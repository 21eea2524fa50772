#include "app/event_text.h"

#include "base/units.h"

static void add_part(struct buffer *text, const char *before, const char *part, const char *after)
{
    if (part[0])
        buffer_printf(text, "%s%s%s", before, part, after);
}

void event_text_add(struct buffer *text, const cJSON *event)
{
    const char *device = json_text(event, "device");
    buffer_printf(text, "%s %s", device[0] ? device : "machine", json_text(event, "kind"));
    add_part(text, " ", json_text(event, "code"), "");
    add_part(text, " by ", json_text(event, "by"), "");
    add_part(text, ": ", json_text(event, "message"), "");
    add_part(text, " (note: ", json_text(event, "note"), ")");
    if (json_number(event, "count") > 1)
        buffer_printf(text, " (%.0f times, until %s)", json_number(event, "count"),
                      show_time(json_text(event, "last_time")).text);
    add_part(text, " [serial ", json_text(event, "serial"), "]");
}
