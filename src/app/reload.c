#include "app/reload.h"

#include "app/config.h"
#include "base/log.h"

static void adopt(const struct daemon *daemon, const struct settings *fresh)
{
    struct settings *settings = &daemon->invocation->settings;
    struct buffer changed = {0};
    struct buffer left = {0};
    config_adopt(settings, fresh, &changed, &left);
    cJSON_ReplaceItemInObject(daemon->setup, "settings", config_shared_to_json(settings));
    service_apply_settings(daemon->service);
    log_line("reloaded; changed settings: %s%s%s", changed.length ? changed.data : "none",
             left.length ? "; a restart is needed for " : "", buffer_text(&left));
    buffer_free(&changed);
    buffer_free(&left);
}

void reload(const struct daemon *daemon)
{
    struct settings fresh;
    struct protection protection = {0};
    struct error error;
    config_defaults(&fresh);
    if (command_read_settings(daemon->invocation, &fresh, &error) &&
        protection_read(&protection, &fresh, &error) &&
        server_protect(daemon->server, &protection, &error))
        adopt(daemon, &fresh);
    else
        log_line("not reloaded, so the old settings stay in force: %s", error.message);
    protection_free(&protection);
    config_free(&fresh);
}
