/* The routes that only show the service's state. */
#include "http/routes.h"

#include "base/clock.h"
#include "base/mem.h"
#include "http/metrics.h"
#include "model/catalogue_json.h"
#include "model/inventory_json.h"

#include <stdlib.h>

enum {
    METRICS_MAX_AGE_MS = 1000 /* the process's own figures change with no event */
};

static void get_list(struct exchange *exchange, enum page_id id,
                     void (*add)(const struct inventory *, cJSON *, bool))
{
    const struct service_view *view = exchange->site->view;
    struct page *page = &exchange->site->pages[id];
    if (!page_is_current(page, view->inventory_version)) {
        cJSON *tree = cJSON_CreateObject();
        add(view->inventory, tree, false);
        inventory_add_problems_json(view->inventory, tree);
        page_fill_json(page, tree, view->inventory_version);
    }
    reply_page(exchange, page);
}

void get_platforms(struct exchange *exchange)
{
    get_list(exchange, PAGE_PLATFORMS, inventory_add_platforms_json);
}

static void get_selected_devices(struct exchange *exchange, const char *selector)
{
    const struct inventory *inventory = exchange->site->view->inventory;
    struct error error;
    const struct device **devices = inventory_select(inventory, selector, &error);
    if (!devices) {
        reply_error(exchange, MHD_HTTP_BAD_REQUEST, &error, NULL);
        return;
    }
    cJSON *tree = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(tree, "devices");
    for (size_t i = 0; devices[i]; i++)
        cJSON_AddItemToArray(list, device_to_json(devices[i], false));
    free(devices);
    inventory_add_problems_json(inventory, tree);
    reply_json(exchange, MHD_HTTP_OK, tree, NULL);
}

void get_devices(struct exchange *exchange)
{
    const char *selector =
        MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, "device");
    if (selector)
        get_selected_devices(exchange, selector);
    else
        get_list(exchange, PAGE_DEVICES, inventory_add_devices_json);
}

void get_platform(struct exchange *exchange)
{
    const struct inventory *inventory = exchange->site->view->inventory;
    const struct platform *platform = inventory_platform(inventory, exchange->id);
    if (platform)
        reply_json(exchange, MHD_HTTP_OK, platform_to_json(inventory, platform, true), NULL);
    else
        reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found",
                      "there is no platform '%s'; /platforms lists the ids", exchange->id);
}

void get_device(struct exchange *exchange)
{
    const char *id = service_device_id(exchange->site->service, exchange->id);
    const struct device *device = id ? inventory_device(exchange->site->view->inventory, id) : NULL;
    if (device)
        reply_json(exchange, MHD_HTTP_OK, device_to_json(device, true), NULL);
    else
        reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found",
                      "there is no device '%.64s', or it names several; /devices lists the ids",
                      exchange->id);
}

void get_workloads(struct exchange *exchange)
{
    struct page *page = &exchange->site->pages[PAGE_WORKLOADS];
    if (!page_is_current(page, 0))
        page_fill_json(page, catalogue_to_json(exchange->site->view->catalogue), 0);
    reply_page(exchange, page);
}

void get_metrics(struct exchange *exchange)
{
    struct site *site = exchange->site;
    struct page *page = &site->pages[PAGE_METRICS];
    if (!page_is_current(page, site->view->version) ||
        clock_now_ms() - page->rendered_ms >= METRICS_MAX_AGE_MS)
        page_fill(page, metrics_render(site->service, site->started_wall_ms),
                  "text/plain; version=0.0.4; charset=utf-8", site->view->version);
    reply_page(exchange, page);
}

void get_healthz(struct exchange *exchange)
{
    struct page *page = &exchange->site->pages[PAGE_HEALTHZ];
    if (!page_is_current(page, 0))
        page_fill(page, mem_strdup("{\"status\": \"ok\"}\n"), json_type, 0);
    reply_page(exchange, page);
}
