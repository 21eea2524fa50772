#include "app/reasons.h"

#include "base/layout.h"
#include "base/text.h"
#include "base/units.h"
#include "health/reason.h"

#include <stdio.h>
#include <string.h>

static void print_evidence(const cJSON *reason)
{
    struct buffer pairs = {0};
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, json_member(reason, "evidence")) {
        bool is_idle_count = strcmp(item->string, "relapses") == 0 && item->valuedouble == 0;
        if (cJSON_IsString(item) && !strstr(json_text(reason, "message"), item->valuestring))
            buffer_printf(&pairs, " %s=%s", item->string, item->valuestring);
        else if (cJSON_IsNumber(item) && !is_idle_count)
            buffer_printf(&pairs, " %s=%.12g", item->string, item->valuedouble);
    }
    if (json_text(reason, "job")[0])
        buffer_printf(&pairs, " job=%s", json_text(reason, "job"));
    if (pairs.length)
        layout_print("  evidence  ", "%s", pairs.data);
    buffer_free(&pairs);
}

void reason_print(const char *holder, const cJSON *reason)
{
    layout_print("", "%s is %s [%s]", holder, json_text(reason, "status"),
                 json_text(reason, "code"));
    layout_print("  reason    ", "%s", json_text(reason, "message"));
    const char *since = json_text(reason, "since");
    if (since[0])
        layout_print("  since     ", "%s, %s ago", show_time(since).text, show_age(since).text);
    print_evidence(reason);
    const cJSON *effect = NULL;
    cJSON_ArrayForEach (effect, json_member(reason, "effects"))
        layout_print("  effect    ", "%s [%s]", json_text(effect, "message"),
                     json_text(effect, "code"));
    layout_print("  action    ", "%s: %s", json_text(reason, "action"), json_text(reason, "hint"));
}

static size_t print_held(const char *name, const cJSON *holder, bool faults)
{
    size_t count = 0;
    const cJSON *reason = NULL;
    cJSON_ArrayForEach (reason, json_member(holder, "reasons")) {
        if ((text_find(health_names, json_text(reason, "status")) == HEALTH_FAULTY) != faults)
            continue;
        putchar('\n');
        reason_print(name, reason);
        count++;
    }
    return count;
}

static size_t print_all_held(const cJSON *verdict, const cJSON *devices, bool faults)
{
    size_t count = print_held("The machine", verdict, faults);
    const cJSON *device = NULL;
    cJSON_ArrayForEach (device, json_member(verdict, "devices")) {
        const char *id = json_text(device, "id");
        const char *serial = json_text(device, "serial");
        char name[NAME_SIZE];
        text_format(name, sizeof name, "%s%s%s%s", id, serial[0] ? " (serial " : "", serial,
                    serial[0] ? ")" : "");
        if (!devices || json_has_text(devices, id))
            count += print_held(name, device, faults);
    }
    return count;
}

size_t reasons_print(const cJSON *verdict, const cJSON *devices)
{
    size_t faults = print_all_held(verdict, devices, true);
    return faults + print_all_held(verdict, devices, false);
}
