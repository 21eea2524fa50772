#include "http/metrics.h"

#include "base/file.h"
#include "base/version.h"
#include "http/metrics_health.h"
#include "http/metrics_sensors.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void add_inventory(struct exposition *out, const struct service_view *view)
{
    const struct inventory *inventory = view->inventory;
    prometheus_family(out, "clvitals_device_info", "gauge", "What a device is. Always 1.");
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device *device = inventory->devices[i];
        const struct card *card = cards_find(view->monitor->cards, device);
        prometheus_series(out,
                          LABELS("device", device->id, "name", device->name, "vendor",
                                 device->vendor, "type", device_type_names[device->type],
                                 "platform", device->platform ? device->platform->id : "",
                                 "driver_version", device->driver_version, "pci_address",
                                 device->pci_address, "uuid", device->uuid, "serial",
                                 card ? card->serial : "", "same_as",
                                 device->same_as ? device->same_as->id : ""),
                          1);
    }
    prometheus_family(out, "clvitals_device_compute_units", "gauge", "Compute units of a device.");
    for (size_t i = 0; i < inventory->device_count; i++)
        prometheus_series(out, LABELS("device", inventory->devices[i]->id),
                          inventory->devices[i]->compute_units);
    prometheus_family(out, "clvitals_problems", "gauge", "Problems listed at /devices.");
    prometheus_series(out, NULL, (double)inventory->problems.count);
}

static void add_jobs(struct exposition *out, const struct service_view *view)
{
    prometheus_family(out, "clvitals_jobs_total", "counter", "Jobs that have ended, by state.");
    for (size_t state = JOB_DONE; state < JOB_STATE_COUNT; state++)
        prometheus_series(out, LABELS("state", job_state_names[state]),
                          (double)view->jobs_ended[state]);
    prometheus_family(out, "clvitals_results_total", "counter", "Runs that have ended, by status.");
    for (size_t status = 0; status < RESULT_STATUS_COUNT; status++)
        prometheus_series(out, LABELS("status", result_status_names[status]),
                          (double)view->results[status]);
    prometheus_family(out, "clvitals_queue_length", "gauge", "Jobs that are waiting to start.");
    prometheus_series(out, NULL, (double)view->queue_length);
}

static double count_descriptors(void)
{
    glob_t open = file_list("/proc/self/fd", "*");
    double count = open.gl_pathc ? (double)open.gl_pathc - 1 : NAN; /* less the listing's own */
    globfree(&open);
    return count;
}

static void add_process(struct exposition *out, int64_t started_wall_ms)
{
    char text[128];
    char *rest = text;
    double page_bytes =
        file_read("/proc/self", "statm", text, sizeof text) ? (double)getpagesize() : NAN;
    double virtual_pages = strtod(rest, &rest);
    double resident_pages = strtod(rest, &rest);
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    prometheus_single(out, "process_cpu_seconds_total", "counter",
                      "CPU time of the server process.", (double)clock() / CLOCKS_PER_SEC);
    prometheus_single(out, "process_resident_memory_bytes", "gauge", "Its resident memory.",
                      resident_pages * page_bytes);
    prometheus_single(out, "process_virtual_memory_bytes", "gauge", "Its virtual memory.",
                      virtual_pages * page_bytes);
    prometheus_single(out, "process_open_fds", "gauge", "Its open descriptors.",
                      count_descriptors());
    prometheus_single(out, "process_max_fds", "gauge", "Its limit of descriptors.",
                      (double)files.rlim_cur);
    prometheus_single(out, "process_start_time_seconds", "gauge", "When it started.",
                      (double)started_wall_ms / 1000);
    prometheus_family(out, "clvitals_build_info", "gauge", "The version of clvitals. Always 1.");
    prometheus_series(out, LABELS("version", CLVITALS_VERSION), 1);
}

char *metrics_render(struct service *service, int64_t started_wall_ms)
{
    struct exposition out = {0};
    const struct service_view *view = service_view(service);
    if (view->ready) { /* before that, ids may change and a driver's silence is no problem */
        add_inventory(&out, view);
        metrics_add_sensors(&out, view->monitor);
        metrics_add_health(&out, service);
    }
    add_jobs(&out, view);
    add_process(&out, started_wall_ms);
    return buffer_take(&out.text);
}
