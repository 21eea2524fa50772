/* Every pattern starts at the start of the kernel's message. A process chooses its own name, which
 * other messages quote, and must not be able to pass that off as a driver's report. */
#include "sensors/kernel_line.h"

#include "base/mem.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_USER_PRIORITY = 8, /* facility 1; the kernel lets no process write as facility 0 */
    LONGEST_PROCESS_NAME = 15,
    XID_OFF_THE_BUS = 79,
};

static const struct drm_pattern {
    const char *driver;
    const char *pattern;
    enum gpu_event_kind kind;
    const char *before_process; /* what comes before a process's name at the end; or NULL */
} drm_patterns[] = {
    {"amdgpu", "ring * timeout*", GPU_EVENT_HANG},
    {"amdgpu", "GPU reset(*) succeeded*", GPU_EVENT_RESET},
    {"amdgpu", "GPU reset(*) failed*", GPU_EVENT_RESET_FAILED},
    {"amdgpu", "device lost from bus*", GPU_EVENT_RESET_FAILED},
    {"i915", "GPU HANG: *", GPU_EVENT_HANG, ", in "},
    /* i915 says when it starts a reset, and after that only if the reset fails. */
    {"i915", "Resetting chip for *", GPU_EVENT_RESET},
    {"i915", "Failed to reset chip*", GPU_EVENT_RESET_FAILED},
    {"i915", "Failed to initialise HW following reset*", GPU_EVENT_RESET_FAILED},
    {"i915", "Failed to *initialize GPU*, declaring it wedged*", GPU_EVENT_RESET_FAILED},
    {"xe", "Timedout job: *", GPU_EVENT_HANG, " in "},
    {"xe", "Engine reset: *", GPU_EVENT_HANG},
    {"xe", "reset done*", GPU_EVENT_RESET},
    {"xe", "reset failed (*", GPU_EVENT_RESET_FAILED},
    {"xe", "CRITICAL: Xe has declared device * as wedged*", GPU_EVENT_RESET_FAILED},
};

static bool matches(const char *text, const char *pattern)
{
    return fnmatch(pattern, text, 0) == 0;
}

/* Each take_ function moves past what it finds at the start of the text, if it finds it. */
static bool take_text(const char **at, const char *text)
{
    bool found = text_starts_with(*at, text);
    if (found)
        *at += strlen(text);
    return found;
}

static bool take_number(const char **at, size_t most_digits, uint64_t *number)
{
    size_t digits = strspn(*at, "0123456789");
    if (digits == 0 || digits > most_digits)
        return false;
    *number = strtoull(*at, NULL, 10);
    *at += digits;
    return true;
}

/* NVIDIA leaves out the function, which is 0 for a GPU. */
static bool take_address(const char **at, char address[PCI_ADDRESS_SIZE])
{
    size_t length = strspn(*at, "0123456789abcdefABCDEF:.");
    if (length && (*at)[length - 1] == ':')
        length--;
    char text[2 * PCI_ADDRESS_SIZE];
    text_format(text, sizeof text, "%.*s%s", (int)length, *at,
                memchr(*at, '.', length) ? "" : ".0");
    pci_address_parse(text, address);
    *at += length;
    return address[0];
}

/* "6,339,5140900,-;" in a record; "<6>[    5.140900] " from dmesg, where both parts are optional.
 * False if the line is not the kernel's own. */
static bool take_stamp(const char **at, struct kernel_stamp *stamp)
{
    uint64_t priority = 0;
    uint64_t number = 0;
    *stamp = (struct kernel_stamp){.uptime_ms = -1};
    if (take_number(at, 4, &priority)) {
        if (!take_text(at, ",") || !take_number(at, 15, &number) || !take_text(at, ","))
            return false;
        stamp->sequence = number + 1;
        if (!take_number(at, 18, &number) || !strchr(*at, ';'))
            return false;
        stamp->uptime_ms = (int64_t)(number / 1000);
        *at = strchr(*at, ';') + 1;
        return priority < FIRST_USER_PRIORITY;
    }
    if (take_text(at, "<") && !(take_number(at, 4, &priority) && take_text(at, ">")))
        return false;
    const char *end = strstr(*at, "] ");
    if (end && take_text(at, "[")) {
        *at += strspn(*at, " ");
        if (take_number(at, 12, &number) && take_text(at, "."))
            stamp->uptime_ms = (int64_t)number * 1000;
        *at = end + strlen("] ");
    }
    return priority < FIRST_USER_PRIORITY;
}

/* "(PCI:0000:00:06): 43", where a MIG device's ids may follow the address. */
static bool take_address_and_code(const char **at, struct gpu_event *event)
{
    uint64_t code = 0;
    take_text(at, "PCI:");
    if (!take_address(at, event->pci_address))
        return false;
    *at += strcspn(*at, ")");
    if (!take_text(at, "): ") || !take_number(at, 6, &code))
        return false;
    event->code = (unsigned)code;
    return **at == ',' || **at == '\0';
}

/* The text after ", pid=2409, name=app". A name may hold commas, so all that could be in it goes.
 */
static const char *skip_process(const char *text)
{
    const char *name = strstr(text, "name=");
    if (!name)
        return text;
    name += strlen("name=");
    size_t length = strlen(name);
    if (length <= LONGEST_PROCESS_NAME)
        return name + length;
    const char *comma = memrchr(name, ',', LONGEST_PROCESS_NAME + 1);
    return comma ? comma : name + strcspn(name, ",");
}

static bool parse_xid(const char *message, bool show_processes, struct gpu_event *event)
{
    const char *at = message;
    if (!take_text(&at, "NVRM: Xid (") || !take_address_and_code(&at, event))
        return false;
    event->kind = GPU_EVENT_XID;
    text_format(event->text, sizeof event->text, "%.*s%s", (int)(at - message), message,
                show_processes ? at : skip_process(at));
    return true;
}

/* A card that is gone before its driver takes it gets this in place of an Xid. */
static bool parse_missing_card(const char *message, struct gpu_event *event)
{
    const char *at = message;
    if (!take_text(&at, "NVRM: The NVIDIA GPU ") || !take_address(&at, event->pci_address) ||
        !strstr(at, "fallen off the bus"))
        return false;
    event->kind = GPU_EVENT_XID;
    event->code = XID_OFF_THE_BUS;
    text_copy(event->text, sizeof event->text, message);
    return true;
}

/* More lines with the same code follow an SXid; only the first says whether it is fatal. */
static bool parse_sxid(const char *message, struct gpu_event *event)
{
    const char *at = message;
    uint64_t number = 0;
    if (!take_text(&at, "nvidia-nvswitch") || !take_number(&at, 4, &number) ||
        !take_text(&at, ": SXid (") || !take_address_and_code(&at, event))
        return false;
    event->kind = GPU_EVENT_SXID;
    event->fatal = text_starts_with(at, ", Fatal");
    text_copy(event->text, sizeof event->text, message);
    return event->fatal || text_starts_with(at, ", Non-fatal");
}

/* Which of these tags come before a message depends on the kernel's version. */
static const char *skip_tags(const char *text)
{
    static const char *const tags[] = {"amdgpu: *", "\\[drm] *", "\\*ERROR\\* *", "Tile[0-9]: *",
                                       "GT[0-9]: *"};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (matches(text, tags[i]))
            text = strchr(text, ' ') + 1;
    return text;
}

static bool parse_drm(const char *message, const struct drm_pattern *pattern, bool show_processes,
                      struct gpu_event *event)
{
    const char *at = message;
    if (!take_text(&at, pattern->driver) || !take_text(&at, " ") ||
        !take_address(&at, event->pci_address) || !take_text(&at, ": ") ||
        !matches(skip_tags(at), pattern->pattern))
        return false;
    const char *end = NULL;
    if (pattern->before_process && !show_processes)
        end = strstr(at, pattern->before_process);
    event->kind = pattern->kind;
    text_format(event->text, sizeof event->text, "%.*s",
                (int)(end ? (size_t)(end - message) : strlen(message)), message);
    return true;
}

bool kernel_line_parse(const char *line, bool show_processes, struct gpu_event *event,
                       struct kernel_stamp *stamp)
{
    *event = (struct gpu_event){.count = 1};
    const char *message = line;
    if (!take_stamp(&message, stamp))
        return false;
    if (parse_xid(message, show_processes, event) || parse_missing_card(message, event) ||
        parse_sxid(message, event))
        return true;
    for (size_t i = 0; i < COUNT_OF(drm_patterns); i++)
        if (parse_drm(message, &drm_patterns[i], show_processes, event))
            return true;
    return false;
}

bool kernel_line_parse_uuid(const char *line, char pci_address[PCI_ADDRESS_SIZE],
                            char uuid[UUID_SIZE])
{
    struct kernel_stamp stamp;
    const char *at = line;
    if (!take_stamp(&at, &stamp) || !take_text(&at, "NVRM: GPU at PCI:") ||
        !take_address(&at, pci_address) || !take_text(&at, ": "))
        return false;
    uuid_parse(at, uuid);
    return true;
}
