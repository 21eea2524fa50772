#include "app/config.h"

#include "app/setting.h"
#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>
#include <strings.h>

#define AT(member) offsetof(struct settings, member)
static const struct setting table[] = {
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

/* What a running daemon can take from a new file. The others are fixed when it starts. */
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

void config_defaults(struct settings *settings)
{
    *settings = (struct settings){.owner_kind = OWNER_PRIVATE};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(table); i++)
        setting_read(settings, &table[i], table[i].fallback, &error);
}

void config_free(struct settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        setting_free(settings, &table[i]);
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

cJSON *config_shared_to_json(const struct settings *settings)
{
    cJSON *object = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].scope == SCOPE_OWNER)
            cJSON_AddItemToObject(object, table[i].name, setting_to_json(settings, &table[i]));
    return object;
}

static const struct setting *find_setting(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (strcasecmp(table[i].name, name) == 0)
            return &table[i];
    return NULL;
}

bool config_is_default(const struct settings *settings, const char *name)
{
    struct settings untouched;
    config_defaults(&untouched);
    bool is_same = setting_is_same(settings, &untouched, find_setting(name));
    config_free(&untouched);
    return is_same;
}

void config_adopt(struct settings *settings, const struct settings *fresh, struct buffer *changed,
                  struct buffer *left)
{
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
        if (setting_is_same(settings, fresh, setting))
            continue;
        bool reloads = text_find(reloadable, setting->name) >= 0;
        if (reloads)
            setting_copy(settings, fresh, setting);
        buffer_add_item(reloads ? changed : left, ", ", setting->name);
    }
}

bool config_set(struct settings *settings, const char *name, const char *value, struct error *error)
{
    const struct setting *setting = find_setting(name);
    if (setting)
        return setting_read(settings, setting, value, error);
    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        buffer_add_item(&names, ", ", table[i].name);
    error_set(error, "unknown_setting", "%.80s is unknown; the settings are %s", name, names.data);
    buffer_free(&names);
    return false;
}
