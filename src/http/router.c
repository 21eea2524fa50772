#include "http/router.h"

#include "base/mem.h"
#include "base/text.h"
#include "http/permission.h"
#include "http/routes.h"

#include <string.h>
#include <strings.h>

enum {
    READY_WAIT_MS = 6000 /* the service is ready before this, whatever the drivers do */
};

enum need {
    NEED_NOTHING,
    NEED_INVENTORY, /* as far as it is known after five seconds; a command waits for all of it */
    NEED_WHOLE_INVENTORY,
};

static const struct route {
    const char *method;
    const char *path; /* a final "{id}" matches one segment */
    route_handler *handle;
    enum need need;
    enum privilege privilege;
    bool is_for_commands; /* only the Unix socket has it */
} routes[] = {
    {"GET", "/metrics", get_metrics, NEED_NOTHING},
    {"GET", "/devices", get_devices, NEED_INVENTORY},
    {"GET", "/healthz", get_healthz, NEED_NOTHING},
    {"GET", "/devices/{id}", get_device, NEED_INVENTORY},
    {"GET", "/platforms", get_platforms, NEED_INVENTORY},
    {"GET", "/platforms/{id}", get_platform, NEED_INVENTORY},
    {"GET", "/workloads", get_workloads, NEED_NOTHING},
    {"POST", "/bench", post_bench, NEED_INVENTORY, PRIVILEGE_RUN},
    {"POST", "/check", post_check, NEED_WHOLE_INVENTORY, PRIVILEGE_RUN},
    {"GET", "/jobs", get_jobs, NEED_INVENTORY},
    {"GET", "/results", get_results, NEED_INVENTORY},
    {"GET", "/jobs/{id}", get_job, NEED_NOTHING},
    {"DELETE", "/jobs/{id}", delete_job, NEED_NOTHING, PRIVILEGE_RUN},
    {"GET", "/sensors", get_sensors, NEED_INVENTORY},
    {"GET", "/sensors/history", get_sensor_history, NEED_INVENTORY},
    {"POST", "/sensors/pause", post_pause, NEED_NOTHING, PRIVILEGE_OPERATOR},
    {"GET", "/usage", get_usage, NEED_INVENTORY},
    {"GET", "/health", get_health, NEED_INVENTORY},
    {"POST", "/health/{id}", post_health, NEED_INVENTORY, PRIVILEGE_OPERATOR},
    {"DELETE", "/health/{id}", delete_health, NEED_INVENTORY, PRIVILEGE_OPERATOR},
    {"GET", "/events", get_events, NEED_INVENTORY},
    {"GET", "/report/{id}", get_report, NEED_INVENTORY},
    {"GET", "/baselines", get_baselines, NEED_INVENTORY},
    {"DELETE", "/baselines/{id}", delete_baselines, NEED_INVENTORY, PRIVILEGE_OPERATOR},
    {"GET", "/openapi.json", get_openapi, NEED_NOTHING},
    {"GET", "/assets/{id}", get_asset, NEED_NOTHING},
    {"GET", "/", get_index, NEED_NOTHING},
    {"GET", "/owner", get_owner, NEED_NOTHING, .is_for_commands = true},
    {"GET", "/inventory", get_inventory, NEED_INVENTORY, .is_for_commands = true},
};

static bool is_offered(const struct exchange *exchange, const struct route *route)
{
    return exchange->client->is_local || !route->is_for_commands;
}

/* In any letter case, and with or without a final slash. */
static bool matches(struct exchange *exchange, const char *pattern)
{
    size_t fixed = strcspn(pattern, "{");
    if (strncasecmp(exchange->path, pattern, fixed) != 0)
        return false;
    const char *rest = exchange->path + fixed;
    size_t id_length = pattern[fixed] ? strcspn(rest, "/") : 0;
    if ((pattern[fixed] && !id_length) || (rest[id_length] && strcmp(rest + id_length, "/") != 0))
        return false;
    if (id_length)
        text_format(exchange->id, sizeof exchange->id, "%.*s", (int)id_length, rest);
    return true;
}

static void answer_options(struct exchange *exchange, const char *methods)
{
    const char *origin = exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN);
    const char *asked = exchange_header(exchange, "Access-Control-Request-Headers");
    if (!origin)
        reply_empty(exchange, MHD_HTTP_NO_CONTENT, (const char *const[]){"Allow", methods, NULL});
    else if (!access_allows_origin(&exchange->site->access, origin))
        reply_failure(exchange, MHD_HTTP_FORBIDDEN, "forbidden",
                      "Origin: '%.100s' is not in http.allowed_origins", origin);
    else
        reply_empty(exchange, MHD_HTTP_NO_CONTENT,
                    (const char *const[]){"Access-Control-Allow-Methods", methods,
                                          "Access-Control-Allow-Headers",
                                          asked && *asked ? asked : "Authorization, Content-Type",
                                          "Access-Control-Allow-Private-Network", "true",
                                          "Access-Control-Max-Age", "600", NULL});
}

static void answer_unrouted(struct exchange *exchange)
{
    struct buffer methods = {0};
    struct buffer all = {0};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (!is_offered(exchange, &routes[i]))
            continue;
        const char *method = routes[i].method;
        buffer_printf(&all, "%s%s %s", i ? ", " : "", method, routes[i].path);
        if (matches(exchange, routes[i].path))
            buffer_add_item(&methods, ", ", strcmp(method, "GET") == 0 ? "GET, HEAD" : method);
    }
    struct error error;
    if (!methods.length) {
        reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found", "there is no %.100s; try %s",
                      exchange->path, all.data);
    } else if (strcmp(exchange->method, "OPTIONS") == 0) {
        answer_options(exchange, methods.data);
    } else {
        error_set(&error, "method_not_allowed", "%.100s takes %s, not %.20s", exchange->path,
                  methods.data, exchange->method);
        reply_error(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, &error,
                    (const char *const[]){"Allow", methods.data, NULL});
    }
    buffer_free(&methods);
    buffer_free(&all);
}

static bool is_ready(const struct exchange *exchange)
{
    return exchange->site->view->ready;
}

/* Sensors that are paused before their first answer will give none. */
static bool is_settled(const struct exchange *exchange)
{
    const struct service_view *view = exchange->site->view;
    return view->settled || (view->ready && view->paused_until_ms);
}

static bool wait_for_inventory(struct exchange *exchange, enum need need)
{
    if (need == NEED_NOTHING || exchange->acted || exchange->query)
        return false;
    if (need == NEED_INVENTORY && !exchange->client->is_local)
        return exchange_wait(exchange, is_ready, READY_WAIT_MS);
    double probe_timeout_s = exchange->site->view->settings->probe_timeout_s;
    return exchange_wait(exchange, is_settled, (int64_t)(probe_timeout_s * 1000) + READY_WAIT_MS);
}

void router_handle(struct exchange *exchange)
{
    /* An {id} that was cut short could name other devices. */
    if (strlen(exchange->path) >= sizeof exchange->id) {
        reply_failure(exchange, MHD_HTTP_URI_TOO_LONG, "invalid_parameter",
                      "the path must be shorter than %zu bytes", sizeof exchange->id);
        return;
    }
    const char *method = strcmp(exchange->method, "HEAD") == 0 ? "GET" : exchange->method;
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (strcmp(route->method, method) != 0 || !is_offered(exchange, route) ||
            !matches(exchange, route->path))
            continue;
        if (permission_check(exchange, route->privilege) &&
            !wait_for_inventory(exchange, route->need))
            route->handle(exchange);
        return;
    }
    answer_unrouted(exchange);
}
