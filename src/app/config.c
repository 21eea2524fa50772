#include "app/config.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "base/text.h"
#include "http/listener.h"
#include "service/courier.h"

#include <ctype.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum kind {
    KIND_TEXT,
    KIND_DIRECTORY,
    KIND_ADDRESS,
    KIND_COMMAND,
    KIND_ORIGINS,
    KIND_COUNT,
    KIND_COUNT_OR_AUTO, /* auto is 0 */
    KIND_RATIO,
    KIND_SECONDS,
    KIND_INTERVAL, /* with a unit, or off for 0 */
    KIND_AGE,      /* with a unit that cannot be taken for months */
    KIND_FLAG,
};

/* Whose value counts when a command has a running owner. */
enum scope {
    SCOPE_OWNER,
    SCOPE_DAEMON,  /* no command has a use for it */
    SCOPE_COMMAND, /* the command's own, which goes with its request where that is needed */
};

#define AT(member) offsetof(struct settings, member)
static const struct setting {
    const char *name;
    enum scope scope;
    enum kind kind;
    size_t offset;
    const char *fallback;
    double min;
    double max;
} table[] = {
    {"http.listen", SCOPE_DAEMON, KIND_ADDRESS, AT(listen), "127.0.0.1:8080"},
    {"http.token_file", SCOPE_DAEMON, KIND_TEXT, AT(token_file), ""},
    {"http.tls_certificate_file", SCOPE_DAEMON, KIND_TEXT, AT(tls_certificate_file), ""},
    {"http.tls_key_file", SCOPE_DAEMON, KIND_TEXT, AT(tls_key_file), ""},
    {"http.allowed_origins", SCOPE_DAEMON, KIND_ORIGINS, AT(allowed_origins), ""},
    {"inventory.probe_timeout", SCOPE_OWNER, KIND_SECONDS, AT(probe_timeout_s), "30s", 0.1, 600},
    {"sensors.interval", SCOPE_OWNER, KIND_SECONDS, AT(sensor_interval_s), "1s", 0.05, 3600},
    {"sensors.peak_window", SCOPE_OWNER, KIND_SECONDS, AT(peak_window_s), "60s", 1, 86400},
    {"sensors.sysfs_root", SCOPE_OWNER, KIND_DIRECTORY, AT(sysfs_root), "/sys"},
    {"sensors.proc_root", SCOPE_OWNER, KIND_DIRECTORY, AT(proc_root), "/proc"},
    {"sensors.kernel_log", SCOPE_OWNER, KIND_TEXT, AT(kernel_log), "/dev/kmsg"},
    {"sensors.processes", SCOPE_OWNER, KIND_FLAG, AT(processes), "off"},
    {"sensors.pod_logs_root", SCOPE_OWNER, KIND_TEXT, AT(pod_logs_root), "/var/log/pods"},
    {"sensors.kubelet_checkpoint", SCOPE_OWNER, KIND_TEXT, AT(kubelet_checkpoint),
     "/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"},
    {"sensors.hpc_job_dir", SCOPE_OWNER, KIND_TEXT, AT(hpc_job_dir), ""},
    {"metrics.dcgm_names", SCOPE_DAEMON, KIND_FLAG, AT(dcgm_names), "off"},
    {"bench.queue_size", SCOPE_OWNER, KIND_COUNT, AT(queue_size), "16", 1, 1024},
    {"bench.max_parallel", SCOPE_COMMAND, KIND_COUNT_OR_AUTO, AT(max_parallel), "auto", 1, 128},
    {"bench.default_device", SCOPE_OWNER, KIND_TEXT, AT(default_device), ""},
    {"bench.timeout", SCOPE_COMMAND, KIND_SECONDS, AT(run_timeout_s), "10m", 0.1, 86400},
    {"bench.stall_timeout", SCOPE_COMMAND, KIND_SECONDS, AT(stall_timeout_s), "60s", 0.5, 3600},
    {"bench.schedule", SCOPE_DAEMON, KIND_INTERVAL, AT(schedule_s), "off", 1, 31536000},
    {"bench.deep_screen", SCOPE_DAEMON, KIND_INTERVAL, AT(deep_screen_s), "off", 0.1, 86400},
    {"history.system_dir", SCOPE_COMMAND, KIND_TEXT, AT(system_dir), "/var/lib/clvitals"},
    {"history.max_jobs", SCOPE_OWNER, KIND_COUNT, AT(history_size), "10000", 1, 10000000},
    {"history.max_age", SCOPE_OWNER, KIND_AGE, AT(history_age_s), "365d", 1, 3153600000},
    {"history.readings_age", SCOPE_OWNER, KIND_AGE, AT(readings_age_s), "7d", 3600, 31622400},
    {"events.command", SCOPE_OWNER, KIND_COMMAND, AT(event_command), ""},
    {"events.timeout", SCOPE_OWNER, KIND_SECONDS, AT(event_timeout_s), "30s", 0.1, 3600},
    {"health.expected_gpus", SCOPE_OWNER, KIND_COUNT, AT(expected_gpus), "0", 0, 1024},
    {"health.tolerance", SCOPE_OWNER, KIND_RATIO, AT(tolerance), "0.1", 0.01, 0.9},
    {"health.reference_file", SCOPE_OWNER, KIND_TEXT, AT(reference_file), ""},
};

/* What a running daemon can take from a new file. It is built on the others. */
static const char *const reloadable[] = {"http.token_file",         "http.tls_certificate_file",
                                         "http.tls_key_file",       "http.allowed_origins",
                                         "inventory.probe_timeout", "sensors.peak_window",
                                         "metrics.dcgm_names",      "bench.queue_size",
                                         "bench.max_parallel",      "bench.default_device",
                                         "bench.timeout",           "bench.stall_timeout",
                                         "bench.schedule",          "bench.deep_screen",
                                         "events.command",          "events.timeout",
                                         "health.expected_gpus",    "health.tolerance",
                                         "health.reference_file",   NULL};

static bool is_text(const struct setting *setting)
{
    return setting->kind <= KIND_ORIGINS;
}

static void *place(struct settings *settings, const struct setting *setting)
{
    return (char *)settings + setting->offset;
}

static void replace(char **text, char *with)
{
    free(*text);
    *text = with;
}

/* As a browser sends them: lower case, with no final slash and no default port. */
static bool add_origin(struct buffer *origins, char *origin)
{
    text_lower(origin);
    bool secure = text_starts_with(origin, "https://");
    if (!secure && !text_starts_with(origin, "http://"))
        return false;
    char *host = origin + (secure ? 8 : 7);
    if (text_ends_with(host, "/"))
        host[strlen(host) - 1] = '\0';
    if (text_ends_with(host, secure ? ":443" : ":80"))
        *strrchr(host, ':') = '\0';
    buffer_add_item(origins, " ", origin);
    return host[0] && !strpbrk(host, "/*?#@");
}

static bool set_origins(char **origins, const char *value)
{
    struct buffer list = {0};
    char *words = mem_strdup(value);
    char *rest = NULL;
    bool valid = true;
    for (char *word = strtok_r(words, ", \t", &rest); word; word = strtok_r(NULL, ", \t", &rest))
        valid = valid && add_origin(&list, word);
    free(words);
    if (valid)
        replace(origins, buffer_take(&list));
    buffer_free(&list);
    return valid;
}

/* In m, 6M could be minutes or months. */
static bool ends_in_lone_m(const char *value)
{
    size_t length = strlen(value);
    return length >= 2 && tolower((unsigned char)value[length - 1]) == 'm' &&
           !isalpha((unsigned char)value[length - 2]);
}

static bool read_number(const struct setting *setting, const char *value, double *number)
{
    switch (setting->kind) {
    case KIND_RATIO:
        return text_to_number(value, number);
    case KIND_SECONDS:
        return text_to_seconds(value, number);
    case KIND_INTERVAL:
        return !text_to_number(value, number) && text_to_seconds(value, number);
    case KIND_AGE:
        return !text_to_number(value, number) && !ends_in_lone_m(value) &&
               text_to_seconds(value, number);
    default: /* 10.000 is ten thousand in much of the world */
        return !strchr(value, '.') && text_to_number(value, number) && *number == floor(*number);
    }
}

static bool set_number(double *number, const struct setting *setting, const char *value)
{
    double read = 0;
    bool on = true;
    bool is_off =
        setting->kind == KIND_INTERVAL && (!value[0] || (text_to_flag(value, &on) && !on));
    bool is_auto = setting->kind == KIND_COUNT_OR_AUTO && strcasecmp(value, "auto") == 0;
    if (!is_off && !is_auto &&
        !(read_number(setting, value, &read) && read >= setting->min && read <= setting->max))
        return false;
    *number = read;
    return true;
}

static void describe_number(const struct setting *setting, char *out, size_t size)
{
    static const struct {
        const char *before;
        const char *unit;
        const char *after;
    } forms[] = {
        [KIND_COUNT] = {"a whole number", "", ", with no point or comma"},
        [KIND_COUNT_OR_AUTO] = {"auto, or a whole number", "", ""},
        [KIND_RATIO] = {"a number", "", ""},
        [KIND_SECONDS] = {"a duration", "s", ", such as 500ms, 10min or 1h30m"},
        [KIND_INTERVAL] = {"off, or a duration", "s", " with its unit, such as 30min or 6h"},
        [KIND_AGE] = {"a duration", "s",
                      " with its unit, such as 90d, 26w or 1y (m is ambiguous; write min, or "
                      "months in days)"},
    };
    text_format(out, size, "%s from %.10g%s to %.10g%s%s", forms[setting->kind].before,
                setting->min, forms[setting->kind].unit, setting->max, forms[setting->kind].unit,
                forms[setting->kind].after);
}

/* A default stands even where it is missing, as in a bare container. */
static bool is_directory_or_default(const struct setting *setting, const char *value)
{
    struct stat status;
    return strcmp(value, setting->fallback) == 0 ||
           (stat(value, &status) == 0 && S_ISDIR(status.st_mode));
}

static bool is_address(const char *value)
{
    struct addrinfo *address = listener_parse(value);
    if (address)
        freeaddrinfo(address);
    return address;
}

static bool apply(struct settings *settings, const struct setting *setting, const char *value,
                  struct error *error)
{
    void *target = place(settings, setting);
    char number_form[256];
    const char *allowed = NULL;
    switch (setting->kind) {
    case KIND_TEXT:
        break;
    case KIND_DIRECTORY:
        allowed = is_directory_or_default(setting, value) ? NULL : "a directory that exists";
        break;
    case KIND_ADDRESS:
        allowed = is_address(value) ? NULL : "ADDRESS:PORT, such as 127.0.0.1:8080 or [::]:8080";
        break;
    case KIND_COMMAND:
        if (value[0] && !courier_can_run(value))
            allowed = "a program and its arguments, with any of | & ; < > ( ) { } $ ` in single "
                      "quotes, as no shell runs it";
        break;
    case KIND_ORIGINS:
        if (!set_origins(target, value))
            allowed = "origins such as https://grafana.example:3000, with no path or wildcard";
        break;
    case KIND_FLAG:
        allowed = text_to_flag(value, target) ? NULL : "on or off";
        break;
    default:
        describe_number(setting, number_form, sizeof number_form);
        allowed = set_number(target, setting, value) ? NULL : number_form;
    }
    if (allowed)
        return FAIL(error, "bad_setting", "%s must be %s, not '%.80s'", setting->name, allowed,
                    value);
    if (is_text(setting) && setting->kind != KIND_ORIGINS)
        replace(target, mem_strdup(value));
    return true;
}

void config_defaults(struct settings *settings)
{
    *settings = (struct settings){.owner_kind = OWNER_PRIVATE};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(table); i++)
        apply(settings, &table[i], table[i].fallback, &error);
}

void config_free(struct settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (is_text(&table[i]))
            replace(place(settings, &table[i]), NULL);
    free(settings->state_dir);
    free(settings->state_stem);
    free(settings->system_stem);
    free(settings->cache_dir);
}

const char *config_describe(size_t index, const char **fallback)
{
    if (index >= COUNT_OF(table))
        return NULL;
    *fallback = table[index].fallback;
    return table[index].name;
}

static cJSON *value_to_json(const struct settings *settings, const struct setting *setting)
{
    const void *value = (const char *)settings + setting->offset;
    if (setting->kind == KIND_FLAG)
        return cJSON_CreateBool(*(const bool *)value);
    return is_text(setting) ? cJSON_CreateString(*(char *const *)value)
                            : cJSON_CreateNumber(*(const double *)value);
}

cJSON *config_shared_to_json(const struct settings *settings)
{
    cJSON *object = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].scope == SCOPE_OWNER)
            cJSON_AddItemToObject(object, table[i].name, value_to_json(settings, &table[i]));
    return object;
}

static const struct setting *find_setting(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (strcasecmp(table[i].name, name) == 0)
            return &table[i];
    return NULL;
}

static bool have_same(const struct settings *a, const struct settings *b,
                      const struct setting *setting)
{
    cJSON *first = value_to_json(a, setting);
    cJSON *second = value_to_json(b, setting);
    bool is_same = cJSON_Compare(first, second, true);
    cJSON_Delete(first);
    cJSON_Delete(second);
    return is_same;
}

bool config_is_default(const struct settings *settings, const char *name)
{
    struct settings untouched;
    config_defaults(&untouched);
    bool is_same = have_same(settings, &untouched, find_setting(name));
    config_free(&untouched);
    return is_same;
}

static void copy_value(struct settings *to, const struct settings *from,
                       const struct setting *setting)
{
    const void *value = (const char *)from + setting->offset;
    if (is_text(setting))
        replace(place(to, setting), mem_strdup(*(char *const *)value));
    else
        memcpy(place(to, setting), value,
               setting->kind == KIND_FLAG ? sizeof(bool) : sizeof(double));
}

void config_adopt(struct settings *settings, const struct settings *fresh, struct buffer *changed,
                  struct buffer *left)
{
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
        if (have_same(settings, fresh, setting))
            continue;
        bool reloads = text_find(reloadable, setting->name) >= 0;
        if (reloads)
            copy_value(settings, fresh, setting);
        buffer_add_item(reloads ? changed : left, ", ", setting->name);
    }
}

bool config_set(struct settings *settings, const char *name, const char *value, struct error *error)
{
    const struct setting *setting = find_setting(name);
    if (setting)
        return apply(settings, setting, value, error);
    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        buffer_add_item(&names, ", ", table[i].name);
    error_set(error, "unknown_setting", "%.80s is unknown; the settings are %s", name, names.data);
    buffer_free(&names);
    return false;
}
