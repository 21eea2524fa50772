/* The files that are built in: the page, and the API's description. */
#include "http/routes.h"

#include "base/embed.h"
#include "base/mem.h"

#include <strings.h>

#define PAGE_DIR "src/http/page/"
EMBED(index_html, PAGE_DIR "index.html");
EMBED(style_css, PAGE_DIR "style.css");
EMBED(actions_js, PAGE_DIR "actions.js");
EMBED(address_js, PAGE_DIR "address.js");
EMBED(api_js, PAGE_DIR "api.js");
EMBED(charts_js, PAGE_DIR "charts.js");
EMBED(dom_js, PAGE_DIR "dom.js");
EMBED(download_js, PAGE_DIR "download.js");
EMBED(events_js, PAGE_DIR "events.js");
EMBED(feeds_js, PAGE_DIR "feeds.js");
EMBED(form_js, PAGE_DIR "form.js");
EMBED(format_js, PAGE_DIR "format.js");
EMBED(graph_js, PAGE_DIR "graph.js");
EMBED(job_js, PAGE_DIR "job.js");
EMBED(machine_js, PAGE_DIR "machine.js");
EMBED(main_js, PAGE_DIR "main.js");
EMBED(parts_js, PAGE_DIR "parts.js");
EMBED(progress_js, PAGE_DIR "progress.js");
EMBED(properties_js, PAGE_DIR "properties.js");
EMBED(readings_js, PAGE_DIR "readings.js");
EMBED(reasons_js, PAGE_DIR "reasons.js");
EMBED(results_js, PAGE_DIR "results.js");
EMBED(storage_js, PAGE_DIR "storage.js");
EMBED(stretch_js, PAGE_DIR "stretch.js");
EMBED(tenants_js, PAGE_DIR "tenants.js");
EMBED(ticker_js, PAGE_DIR "ticker.js");
EMBED(trend_js, PAGE_DIR "trend.js");
EMBED(units_js, PAGE_DIR "units.js");
EMBED(view_card_js, PAGE_DIR "view_card.js");
EMBED(view_jobs_js, PAGE_DIR "view_jobs.js");
EMBED(view_node_js, PAGE_DIR "view_node.js");
EMBED(dygraph_js, DYGRAPH_PATH);
EMBED(openapi_json, "src/http/openapi.json");

static const char script_type[] = "text/javascript; charset=utf-8";

static const struct file {
    const char *name;
    const char *text;
    const char *type;
} files[] = {
    {"", index_html, "text/html; charset=utf-8"},
    {"", openapi_json, json_type},
    {"style.css", style_css, "text/css; charset=utf-8"},
    {"actions.js", actions_js, script_type},
    {"address.js", address_js, script_type},
    {"api.js", api_js, script_type},
    {"charts.js", charts_js, script_type},
    {"dom.js", dom_js, script_type},
    {"download.js", download_js, script_type},
    {"events.js", events_js, script_type},
    {"feeds.js", feeds_js, script_type},
    {"form.js", form_js, script_type},
    {"format.js", format_js, script_type},
    {"graph.js", graph_js, script_type},
    {"job.js", job_js, script_type},
    {"machine.js", machine_js, script_type},
    {"main.js", main_js, script_type},
    {"parts.js", parts_js, script_type},
    {"progress.js", progress_js, script_type},
    {"properties.js", properties_js, script_type},
    {"readings.js", readings_js, script_type},
    {"reasons.js", reasons_js, script_type},
    {"results.js", results_js, script_type},
    {"storage.js", storage_js, script_type},
    {"stretch.js", stretch_js, script_type},
    {"tenants.js", tenants_js, script_type},
    {"ticker.js", ticker_js, script_type},
    {"trend.js", trend_js, script_type},
    {"units.js", units_js, script_type},
    {"view_card.js", view_card_js, script_type},
    {"view_jobs.js", view_jobs_js, script_type},
    {"view_node.js", view_node_js, script_type},
    {"dygraph.js", dygraph_js, script_type},
};
_Static_assert(COUNT_OF(files) <= MAX_FILES, "each needs a page");

static void reply_file(struct exchange *exchange, size_t index)
{
    /* Whatever a driver's text may hold, the page runs only its own scripts and reaches only us. */
    static const char *const headers[] = {
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src "
        "data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        NULL};
    struct page *page = &exchange->site->pages[PAGE_FIRST_FILE + index];
    if (!page_is_current(page, 0))
        page_lend(page, files[index].text, files[index].type, headers);
    reply_page(exchange, page);
}

void get_index(struct exchange *exchange)
{
    reply_file(exchange, 0);
}

void get_openapi(struct exchange *exchange)
{
    reply_file(exchange, 1);
}

void get_asset(struct exchange *exchange)
{
    size_t index = 0;
    while (index < COUNT_OF(files) && strcasecmp(files[index].name, exchange->id) != 0)
        index++;
    if (exchange->id[0] && index < COUNT_OF(files))
        reply_file(exchange, index);
    else
        reply_failure(exchange, MHD_HTTP_NOT_FOUND, "not_found", "the page has no file '%s'",
                      exchange->id);
}
