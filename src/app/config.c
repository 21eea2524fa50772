#include "app/config.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "base/text.h"
#include "http/listener.h"

#include <ctype.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum kind {
    KIND_TEXT,
    KIND_ADDRESS,
    KIND_ORIGINS,
    KIND_COUNT,
    KIND_RATIO,
    KIND_SECONDS,
    KIND_INTERVAL, /* seconds, or off for 0 */
    KIND_FLAG,
};

#define AT(member) offsetof(struct settings, member)
static const struct setting {
    const char *name;
    enum kind kind;
    size_t offset;
    const char *fallback;
    double min;
    double max;
} table[] = {
    {"http.listen", KIND_ADDRESS, AT(listen), "127.0.0.1:8080"},
    {"http.token_file", KIND_TEXT, AT(token_file), ""},
    {"http.tls_certificate_file", KIND_TEXT, AT(tls_certificate_file), ""},
    {"http.tls_key_file", KIND_TEXT, AT(tls_key_file), ""},
    {"http.allowed_origins", KIND_ORIGINS, AT(allowed_origins), ""},
    {"inventory.probe_timeout", KIND_SECONDS, AT(probe_timeout_s), "30s", 0.1, 600},
    {"sensors.interval", KIND_SECONDS, AT(sensor_interval_s), "1s", 0.05, 3600},
    {"sensors.peak_window", KIND_SECONDS, AT(peak_window_s), "60s", 1, 86400},
    {"sensors.sysfs_root", KIND_TEXT, AT(sysfs_root), "/sys"},
    {"sensors.proc_root", KIND_TEXT, AT(proc_root), "/proc"},
    {"sensors.kernel_log", KIND_TEXT, AT(kernel_log), "/dev/kmsg"},
    {"sensors.processes", KIND_FLAG, AT(processes), "off"},
    {"metrics.dcgm_names", KIND_FLAG, AT(dcgm_names), "off"},
    {"bench.queue_size", KIND_COUNT, AT(queue_size), "16", 1, 1024},
    {"bench.max_parallel", KIND_COUNT, AT(max_parallel), "1", 1, 128},
    {"bench.default_device", KIND_TEXT, AT(default_device), ""},
    {"bench.timeout", KIND_SECONDS, AT(run_timeout_s), "10m", 0.1, 86400},
    {"bench.stall_timeout", KIND_SECONDS, AT(stall_timeout_s), "60s", 0.5, 3600},
    {"bench.schedule", KIND_INTERVAL, AT(schedule_s), "off", 1, 31536000},
    {"history.system_dir", KIND_TEXT, AT(system_dir), "/var/lib/clvitals"},
    {"history.max_jobs", KIND_COUNT, AT(history_size), "10000", 1, 10000000},
    {"history.max_age", KIND_SECONDS, AT(history_age_s), "365d", 1, 3153600000},
    {"health.expected_gpus", KIND_COUNT, AT(expected_gpus), "0", 0, 1024},
    {"health.tolerance", KIND_RATIO, AT(tolerance), "0.1", 0.01, 0.9},
};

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
    for (char *at = origin; *at; at++)
        *at = (char)tolower((unsigned char)*at);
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

static bool set_number(double *number, const struct setting *setting, const char *value)
{
    double read = 0;
    bool on = true;
    bool off = setting->kind == KIND_INTERVAL && (!value[0] || (text_to_flag(value, &on) && !on));
    bool valid =
        setting->kind >= KIND_SECONDS
            ? text_to_seconds(value, &read)
            : text_to_number(value, &read) && (setting->kind == KIND_RATIO || read == floor(read));
    if (!off && (!valid || read < setting->min || read > setting->max))
        return false;
    *number = read;
    return true;
}

static bool apply(struct settings *settings, const struct setting *setting, const char *value,
                  struct error *error)
{
    void *target = place(settings, setting);
    struct addrinfo *address = NULL;
    char allowed[128] = "on or off";
    switch (setting->kind) {
    case KIND_ADDRESS:
        text_copy(allowed, sizeof allowed, "ADDRESS:PORT, such as 127.0.0.1:8080 or [::]:8080");
        if (!(address = listener_parse(value)))
            break;
        freeaddrinfo(address);
        /* fall through */
    case KIND_TEXT:
        replace(target, mem_strdup(value));
        return true;
    case KIND_ORIGINS:
        if (set_origins(target, value))
            return true;
        text_copy(allowed, sizeof allowed,
                  "origins such as https://grafana.example:3000, with no path or wildcard");
        break;
    case KIND_FLAG:
        if (text_to_flag(value, target))
            return true;
        break;
    default:
        if (set_number(target, setting, value))
            return true;
        text_format(allowed, sizeof allowed,
                    setting->kind < KIND_SECONDS
                        ? "a %snumber from %.10g to %.10g"
                        : "%sa duration from %.10gs to %.10gs (in ms, s, m, h or d)",
                    setting->kind == KIND_COUNT      ? "whole "
                    : setting->kind == KIND_INTERVAL ? "off, or "
                                                     : "",
                    setting->min, setting->max);
    }
    return FAIL(error, "bad_setting", "%s must be %s, not '%.80s'", setting->name, allowed, value);
}

void config_defaults(struct settings *settings)
{
    *settings = (struct settings){0};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(table); i++)
        apply(settings, &table[i], table[i].fallback, &error);
}

void config_free(struct settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].kind <= KIND_ORIGINS)
            replace(place(settings, &table[i]), NULL);
    free(settings->state_dir);
    free(settings->history_name);
    free(settings->daemon_state_dir);
    free(settings->cache_dir);
}

const char *config_describe(size_t index, const char **fallback)
{
    if (index >= COUNT_OF(table))
        return NULL;
    *fallback = table[index].fallback;
    return table[index].name;
}

bool config_set(struct settings *settings, const char *name, const char *value, struct error *error)
{
    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (strcasecmp(table[i].name, name) == 0)
            return apply(settings, &table[i], value, error);
    for (size_t i = 0; i < COUNT_OF(table); i++)
        buffer_add_item(&names, ", ", table[i].name);
    error_set(error, "unknown_setting", "%.80s is unknown; the settings are %s", name, names.data);
    buffer_free(&names);
    return false;
}
