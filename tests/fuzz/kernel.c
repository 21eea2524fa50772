/* What the kernel's files hold. */
#include "fuzz.h"

#include "base/mem.h"
#include "base/text.h"
#include "model/division.h"
#include "sensors/cgroup.h"
#include "sensors/kernel_log.h"
#include "sensors/sysfs_card.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void expect_sound_reading(struct reading *reading)
{
    READING_EACH (value, reading) {
        assert(isfinite(value->number));
        assert(value->number >= 0 || strstr(metric_table[value->metric].name, "_celsius"));
        assert(value->number <= 1 || !strstr(metric_table[value->metric].name, "_ratio"));
    }
    cJSON *tree = cJSON_CreateObject();
    reading_to_json(reading, tree, true);
    expect_sound_json(tree);
    reading_free(reading);
}

static void expect_sound_event(void *context, struct gpu_event *event)
{
    char address[PCI_ADDRESS_SIZE];
    pci_address_parse(event->pci_address, address);
    assert(address[0] && strcmp(address, event->pci_address) == 0);
    assert(event->log_sequence > 0 && event->count == 1);
    assert(text_is_utf8(event->text) && !strpbrk(event->text, "\r\n\033"));
}

static void follow_kernel_log(void)
{
    char path[64];
    snprintf(path, sizeof path, "%s/kmsg", fuzz_directory);
    struct kernel_log log = {.path = path, .on_event = expect_sound_event};
    kernel_log_open(&log);
    kernel_log_read(&log);
    assert(log.caught_up);
    kernel_log_close(&log);
}

/* The input is the files' contents in turn, with a bar between two. There is one of each format. */
void fuzz_sysfs(char *text, size_t length)
{
    static const char *const names[] = {"gpu_busy_percent",
                                        "mem_info_vram_total",
                                        "mem_info_vram_used",
                                        "hwmon/hwmon0/temp1_input",
                                        "hwmon/hwmon0/energy1_input",
                                        "current_link_speed",
                                        "pp_dpm_sclk",
                                        "ras/umc_err_count",
                                        "load",
                                        "class/thermal/thermal_zone0/type",
                                        "class/thermal/thermal_zone0/temp",
                                        "ras/aca_gfx",
                                        "ras/gpu_vram_bad_pages",
                                        "aer_dev_fatal",
                                        "cpuinfo",
                                        "kmsg"};
    const char *end = text + length;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *bar = memchr(text, '|', (size_t)(end - text));
        fuzz_write_file(names[i], text, (size_t)((bar ? bar : end) - text));
        text = bar ? bar + 1 : text;
    }
    for (enum sysfs_driver driver = DRIVER_AMDGPU; driver <= DRIVER_DEVFREQ; driver++) {
        struct sysfs_card card = {.directory = fuzz_directory, .driver = driver};
        struct sampler_options options = {.sysfs_root = fuzz_directory,
                                          .proc_root = fuzz_directory};
        struct card_report report = {0};
        sysfs_read(&card, &options, &(struct look){.kind = LOOK_ROUND}, &report);
        expect_sound_reading(&report.reading);
        reading_free(&card.slow);
        reading_free(&card.errors);
    }
    follow_kernel_log();
}

/* Two scans of one client, with a bar between them. */
void fuzz_fdinfo(char *text, size_t length)
{
    static bool prepared;
    if (!prepared) {
        fuzz_write_file("drm/renderD128/dev", "", 0);
        fuzz_write_file("1/fd/unused", "", 0);
        char link[64];
        snprintf(link, sizeof link, "%s/1/fd/3", fuzz_directory);
        prepared = symlink("/dev/dri/renderD128", link) == 0;
    }
    struct sysfs_card card = {.directory = fuzz_directory, .driver = DRIVER_XE, .present = true};
    const char *bar = memchr(text, '|', length);
    const char *second = bar ? bar + 1 : text;
    fuzz_write_file("1/fdinfo/3", text, bar ? (size_t)(bar - text) : length);
    fdinfo_scan(&card, fuzz_directory);
    fuzz_write_file("1/fdinfo/3", second, length - (size_t)(second - text));
    fuzz_write_file("1/comm", text, length);
    fdinfo_scan(&card, fuzz_directory);
    struct reading reading = {0};
    fdinfo_add_totals(&card.clients, &reading);
    expect_sound_reading(&reading);
    struct card_report report = {0};
    fdinfo_add_processes(&card.clients, fuzz_directory, &report);
    char *cgroups = strndup(second, length - (size_t)(second - text));
    if (cgroups && report.processes.count)
        cgroup_read_tenant(cgroups, fuzz_directory, fuzz_directory,
                           &report.processes.items[0].tenant);
    free(cgroups);
    division_apply(&report);
    expect_sound_json(protocol_encode_card(&report));
    card_report_free(&report);
    free(card.clients.items);
    free(card.last_clients.items);
}
