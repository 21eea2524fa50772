/* The routes that only show the service's state. */
#include "http/routes.h"

#include "base/clock.h"
#include "base/mem.h"
#include "http/metrics.h"
#include "model/catalogue_json.h"
#include "model/inventory_json.h"

enum {
    METRICS_MAX_AGE_MS = 1000 /* the process's own figures change with no event */
};

static void get_list(struct exchange *exchange, enum page_id id,
                     void (*add)(const struct inventory *, cJSON *, bool))
{
    const struct service *service = exchange->site->service;
    struct page *page = &exchange->site->pages[id];
    if (!page_is_current(page, service->inventory_version)) {
        cJSON *tree = cJSON_CreateObject();
        add(&service->inventory, tree, false);
        inventory_add_problems_json(&service->inventory, tree);
        page_fill_json(page, tree, service->inventory_version);
    }
    reply_page(exchange, page);
}

void get_platforms(struct exchange *exchange)
{
    get_list(exchange, PAGE_PLATFORMS, inventory_add_platforms_json);
}

void get_devices(struct exchange *exchange)
{
    get_list(exchange, PAGE_DEVICES, inventory_add_devices_json);
}

void get_platform(struct exchange *exchange)
{
    const struct inventory *inventory = &exchange->site->service->inventory;
    const struct platform *platform = inventory_platform(inventory, exchange->id);
    if (platform)
        reply_json(exchange, MHD_HTTP_OK, platform_to_json(inventory, platform, true), NULL);
    else
        reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found",
                      "there is no platform '%s'; /platforms lists the ids", exchange->id);
}

void get_device(struct exchange *exchange)
{
    const struct device *device =
        inventory_device(&exchange->site->service->inventory, exchange->id);
    if (device)
        reply_json(exchange, MHD_HTTP_OK, device_to_json(device, true), NULL);
    else
        reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found",
                      "there is no device '%s'; /devices lists the ids", exchange->id);
}

void get_workloads(struct exchange *exchange)
{
    struct page *page = &exchange->site->pages[PAGE_WORKLOADS];
    if (!page_is_current(page, 0))
        page_fill_json(page, catalogue_to_json(exchange->site->service->catalogue), 0);
    reply_page(exchange, page);
}

void get_metrics(struct exchange *exchange)
{
    struct site *site = exchange->site;
    struct page *page = &site->pages[PAGE_METRICS];
    if (!page_is_current(page, site->service->version) ||
        clock_now_ms() - page->rendered_ms >= METRICS_MAX_AGE_MS)
        page_fill(page, metrics_render(site->service, site->started_wall_ms),
                  "text/plain; version=0.0.4; charset=utf-8", site->service->version);
    reply_page(exchange, page);
}

void get_healthz(struct exchange *exchange)
{
    struct page *page = &exchange->site->pages[PAGE_HEALTHZ];
    if (!page_is_current(page, 0))
        page_fill(page, mem_strdup("{\"status\": \"ok\"}\n"), json_type, 0);
    reply_page(exchange, page);
}
