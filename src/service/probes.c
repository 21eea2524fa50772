#include "service/probes.h"

#include "base/mem.h"
#include "model/probe_protocol.h"

#include <string.h>

enum {
    MAX_PLATFORMS = 16,
    MAX_DEVICES = 256, /* of one driver */
    SPARE_MS = 1500,
};

static const char broken_hint[] = "Update or reinstall that driver, or remove its ICD file. The "
                                  "kernel's log (dmesg) may say more.";

static struct platform *last_platform(const struct driver *driver)
{
    struct platform *platform = driver->platforms;
    while (platform && platform->next)
        platform = platform->next;
    return platform;
}

static void take_library(void *context, const cJSON *message)
{
    struct driver *driver = context;
    probe_library_decode(message, driver->path);
}

static void take_platform(void *context, const cJSON *message)
{
    struct driver *driver = context;
    struct platform *last = last_platform(driver);
    if (last && last->index + 1 >= MAX_PLATFORMS)
        return;
    struct platform *platform = mem_alloc(sizeof *platform);
    platform->library = driver->library;
    platform->index = last ? last->index + 1 : 0;
    cJSON *values = probe_properties_decode(message, &platform->properties);
    platform_describe(platform, values);
    cJSON_Delete(values);
    *(last ? &last->next : &driver->platforms) = platform;
}

static void take_device(void *context, const cJSON *message)
{
    struct driver *driver = context;
    struct platform *platform = last_platform(driver);
    if (!platform)
        return;
    unsigned index = 0;
    struct device **link = &driver->devices;
    for (size_t count = 1; *link; link = &(*link)->next) {
        index += (*link)->platform == platform;
        if (++count > MAX_DEVICES)
            return;
    }
    struct device *device = *link = mem_alloc(sizeof *device);
    device->platform = platform;
    device->index = index;
    device->listed_as = probe_listed_as_decode(message);
    cJSON *values = probe_properties_decode(message, &device->properties);
    device_describe(device, values);
    cJSON_Delete(values);
}

static void take_contexts(void *context, const cJSON *message)
{
    struct platform *platform = last_platform(context);
    if (platform && !platform->contexts)
        platform->contexts = cJSON_Duplicate(message, true);
}

static void take_failure(void *context, const cJSON *message)
{
    struct driver *driver = context;
    struct probe_failure failure = probe_failure_decode(message);
    if (driver->problems.count >= MAX_PLATFORMS)
        return;
    if (strcmp(failure.call, "dlopen") != 0)
        problems_add(&driver->problems, "driver_failed", broken_hint, "%s: %s gave %s",
                     driver->label, failure.call, failure.error);
    else if (driver->unregistered)
        driver->absent = true;
    else
        problems_add(&driver->problems, "driver_not_loaded",
                     "Install the driver's library and what it needs, or remove its ICD file.",
                     "%s cannot be loaded: %s", driver->label, failure.error);
}

static bool have_settled(const struct driver *drivers)
{
    while (drivers && drivers->settled)
        drivers = drivers->next;
    return !drivers;
}

static void settle(struct driver *driver)
{
    struct probes *probes = driver->owner;
    driver->settled = true;
    probes->on_change(probes->context);
}

static void take_done(void *context, const cJSON *message)
{
    struct driver *driver = context;
    const struct probes *probes = driver->owner;
    (void)message;
    if (probes->settings->owner_kind == OWNER_PRIVATE && !probes->is_asking_again &&
        driver->devices)
        child_set_deadline(driver->probe, SPARE_MS);
    else
        child_stop(driver->probe);
    settle(driver);
}

static bool on_message(void *context, const cJSON *message)
{
    static message_handler *const handlers[] = {
        [PROBE_LIBRARY] = take_library, [PROBE_PLATFORM] = take_platform,
        [PROBE_DEVICE] = take_device,   [PROBE_CONTEXTS] = take_contexts,
        [PROBE_FAILURE] = take_failure, [PROBE_DONE] = take_done};
    const struct driver *driver = context;
    return !driver->settled && message_dispatch(probe_report_names, handlers, context, message);
}

static void on_wedged(void *context, const struct child_end *end)
{
    struct driver *driver = context;
    if (!driver->settled && !end->asked)
        problems_add(&driver->problems, end->timed_out ? "driver_timed_out" : "driver_crashed",
                     broken_hint, "%s: the process listing its devices %s", driver->label,
                     end->reason);
    settle(driver);
}

static void on_exit_of_probe(void *context, const struct child_end *end)
{
    struct driver *driver = context;
    driver->probe = NULL;
    on_wedged(driver, end);
}

static struct driver *ask(struct probes *probes)
{
    static const struct child_handlers handlers = {on_message, on_wedged, on_exit_of_probe};
    problems_clear(&probes->problems);
    struct driver *drivers = drivers_find(&probes->problems);
    for (struct driver *driver = drivers; driver; driver = driver->next) {
        struct error error;
        driver->owner = probes;
        driver->probe = driver_spawn(probes->loop, "probe", driver->library,
                                     probes->settings->cache_dir, &handlers, driver, &error);
        if (!driver->probe) {
            driver->settled = true;
            problems_add(&driver->problems, "driver_failed",
                         "Check the limits on processes and memory, and that /proc is mounted.",
                         "%s: the process to list its devices %s", driver->label, error.message);
            continue;
        }
        struct probe_order order = {.library = driver->library,
                                    .try_contexts = probes->settings->try_contexts};
        child_send(driver->probe, probe_order_encode(order));
        child_set_deadline(driver->probe, (int64_t)(probes->settings->probe_timeout_s * 1000));
    }
    return drivers;
}

void probes_start(struct probes *probes)
{
    probes->drivers = ask(probes);
}

static bool has_spare(const struct driver *driver)
{
    return driver->probe && driver->settled && !child_is_ending(driver->probe);
}

struct child *probes_take_spare(struct probes *probes, const char *library)
{
    for (struct driver *driver = probes->drivers; driver; driver = driver->next) {
        if (strcmp(driver->library, library) == 0 && has_spare(driver)) {
            struct child *spare = driver->probe;
            driver->probe = NULL;
            return spare;
        }
    }
    return NULL;
}

static void stop_spares(const struct probes *probes)
{
    for (const struct driver *driver = probes->drivers; driver; driver = driver->next)
        if (has_spare(driver))
            child_stop(driver->probe);
}

bool probes_ask_again(struct probes *probes)
{
    stop_spares(probes);
    if (probes->is_asking_again || probes_have_children(probes))
        return false;
    drivers_free(probes->new_drivers);
    probes->is_asking_again = true;
    probes->new_drivers = ask(probes);
    return true;
}

bool probes_have_new_answers(const struct probes *probes)
{
    return probes->is_asking_again && have_settled(probes->new_drivers);
}

struct driver *probes_take_new_answers(struct probes *probes)
{
    struct driver *old = probes->drivers;
    probes->drivers = probes->new_drivers;
    probes->new_drivers = NULL;
    probes->is_asking_again = false;
    return old;
}

bool probes_settled(const struct probes *probes)
{
    return have_settled(probes->drivers);
}

bool probes_found_empty_driver(const struct probes *probes)
{
    for (const struct driver *driver = probes->drivers; driver; driver = driver->next)
        if (!driver->absent && !driver->devices)
            return true;
    return false;
}

static const char *empty_platform_hint(const struct platform *platform)
{
    if (strcmp(platform->name, "rusticl") == 0)
        return "Set RUSTICL_ENABLE to the card's Mesa driver (such as radeonsi or iris), or remove "
               "the ICD file if another driver serves the card.";
    if (strcmp(platform->name, "Portable Computing Language") == 0)
        return "PoCL needs a cache that it can write: check the state directory, or set "
               "POCL_CACHE_DIR.";
    return "Check that the card's kernel driver is loaded and that this user may open its device "
           "files (groups video and render). If there is no such card, remove the ICD file.";
}

static void report_gaps(const struct driver *driver, struct problems *problems)
{
    if (driver->unregistered && driver->platforms)
        problems_add(problems, "unregistered_driver",
                     "Put the library's name in a file such as /etc/OpenCL/vendors/vendor.icd, so "
                     "that other OpenCL programs find it too.",
                     "%s is installed without an ICD file; it is used all the same", driver->label);
    if (driver->problems.count || driver->absent)
        return;
    if (!driver->platforms)
        problems_add(problems, "driver_without_platform",
                     "Check that the card's kernel driver is loaded and of the same version as the "
                     "library. If there is no such card, remove the driver.",
                     "%s offers no platform", driver->label);
    for (const struct platform *platform = driver->platforms; platform; platform = platform->next) {
        const struct device *device = driver->devices;
        while (device && device->platform != platform)
            device = device->next;
        if (!device)
            problems_add(problems, "no_devices", empty_platform_hint(platform),
                         "the platform %s (%s) has no devices", platform->name, driver->label);
    }
}

/* One library may be registered twice, under different names. */
static bool is_repeat(const struct probes *probes, const struct driver *driver)
{
    const struct driver *first = probes->drivers;
    while (strcmp(first->path, driver->path) != 0)
        first = first->next;
    return driver->path[0] && first != driver;
}

void probes_report(const struct probes *probes, struct inventory *inventory)
{
    struct problems *problems = &inventory->problems;
    problems_add_all(problems, &probes->problems);
    for (const struct driver *driver = probes->drivers; driver; driver = driver->next) {
        if (is_repeat(probes, driver))
            continue;
        inventory_add(inventory, driver->platforms, driver->devices);
        problems_add_all(problems, &driver->problems);
        if (driver->probe && child_is_wedged(driver->probe))
            problems_add(problems, "wedged", wedged_hint,
                         "%s: process %d, which was listing its devices, cannot be killed",
                         driver->label, child_pid(driver->probe));
        if (driver->settled)
            report_gaps(driver, problems);
        else
            problems_add(problems, "driver_slow",
                         "Ask again soon: its devices are added when it answers.",
                         "%s has not finished listing its devices", driver->label);
    }
    if (!inventory->platform_count && probes_settled(probes))
        problems_add(problems, "no_platform",
                     "Install the card's OpenCL driver: nvidia-opencl-icd, rocm-opencl-icd, "
                     "intel-opencl-icd or mesa-opencl-icd; or pocl-opencl-icd for the CPU.",
                     "no OpenCL platform was found");
}

static void kill_probes(const struct driver *drivers)
{
    for (; drivers; drivers = drivers->next)
        if (drivers->probe)
            child_kill(drivers->probe);
}

void probes_stop(struct probes *probes)
{
    kill_probes(probes->drivers);
    kill_probes(probes->new_drivers);
}

void probes_stop_asking_again(struct probes *probes)
{
    stop_spares(probes);
    kill_probes(probes->new_drivers);
    probes->is_asking_again = false;
}

static bool have_probes(const struct driver *drivers)
{
    while (drivers && !drivers->probe)
        drivers = drivers->next;
    return drivers;
}

bool probes_have_children(const struct probes *probes)
{
    return have_probes(probes->drivers) || have_probes(probes->new_drivers);
}

void probes_free(struct probes *probes)
{
    drivers_free(probes->drivers);
    drivers_free(probes->new_drivers);
    problems_clear(&probes->problems);
}
