/* AMD, Intel and Mali cards: finding them in sysfs, and when to read what. */
#include "sensors/sysfs_card.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"
#include "sensors/pci.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LIST_PERIOD_MS = 10000,
    SCAN_PERIOD_MS = 5000, /* a scan opens a directory for every process on the machine */
    GUARD_SCAN_PERIOD_MS = 250,
    FRESH_SPAN_US = 100000,
};

static const char *const driver_names[] = {"amdgpu", "i915", "xe", NULL};
static const char devfreq_pattern[] = "class/devfreq/*.gpu";

struct sysfs {
    const struct sampler_options *options;
    struct sysfs_card *cards;
    int64_t list_due_ms;
    int64_t scanned_ms;
};

static bool detect_sysfs(const char *sysfs_root)
{
    glob_t paths = file_list(sysfs_root, devfreq_pattern);
    bool found = paths.gl_pathc > 0;
    globfree(&paths);
    return found || pci_has_gpu(sysfs_root, VENDOR_AMD) || pci_has_gpu(sysfs_root, VENDOR_INTEL);
}

static void *open_sysfs(const struct sampler_options *options, struct error *error)
{
    (void)error;
    struct sysfs *sysfs = mem_alloc(sizeof *sysfs);
    sysfs->options = options;
    return sysfs;
}

/* -1 if none of ours is bound to the PCI device. */
static int bound_driver(const char *directory)
{
    char name[ID_SIZE];
    pci_read_driver(directory, name);
    return text_find(driver_names, name);
}

/* Empty if the file cannot be read. */
static void read_text(const char *directory, const char *name, char *out, size_t size)
{
    char text[NAME_SIZE];
    file_read(directory, name, text, sizeof text);
    text_copy(out, size, text);
}

/* Adreno, Vivante and Tegra GPUs have such a devfreq device too, and are read in the same way. */
static void describe_platform_gpu(const struct sysfs_card *card, struct card_description *out)
{
    static const char *const mali_drivers[] = {"mali", "panfrost", "panthor", "lima", NULL};
    char device[PATH_MAX];
    char driver[ID_SIZE];
    char compatible[NAME_SIZE];
    snprintf(device, sizeof device, "%s/device", card->directory);
    pci_read_driver(device, driver);
    read_text(device, "of_node/compatible", compatible, sizeof compatible);
    if (text_find(mali_drivers, driver) >= 0 || strstr(compatible, "mali")) {
        text_copy(out->name, sizeof out->name, "Arm Mali");
        text_copy(out->vendor, sizeof out->vendor, "Arm");
    } else {
        text_format(out->name, sizeof out->name, "%s GPU", driver[0] ? driver : card->key);
    }
}

static void describe_amd(const char *directory, struct card_description *out)
{
    read_text(directory, "product_name", out->name, sizeof out->name);
    read_text(directory, "product_number", out->part_number, sizeof out->part_number);
    read_text(directory, "vbios_version", out->firmware, sizeof out->firmware);
    read_text(directory, "unique_id", out->unique_id, sizeof out->unique_id);
    if (strspn(out->unique_id, "0") == strlen(out->unique_id))
        out->unique_id[0] = '\0';
    /* Only server cards give the number that is printed on them. */
    read_text(directory, "serial_number", out->serial, sizeof out->serial);
    if (!out->serial[0])
        memcpy(out->serial, out->unique_id, sizeof out->serial);

    char *mode = out->partition_mode;
    read_text(directory, "current_compute_partition", mode, sizeof out->partition_mode);
    for (char *at = mode; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (strcmp(mode, "spx") == 0 || !text_ends_with(mode, "px")) /* whole, or "unknown" */
        mode[0] = '\0';
}

/* Asking amdgpu for its strings can wake the card, so a sleeping one gets a plain name for now. */
static void describe(struct sysfs_card *card, const struct sampler_options *options)
{
    struct card_description *out = &card->description;
    *out = (struct card_description){0};
    /* A driver that is part of the kernel has the kernel's version. */
    if (card->driver != DRIVER_DEVFREQ)
        read_text(card->directory, "driver/module/version", out->driver_version, ID_SIZE);
    if (!out->driver_version[0])
        read_text(options->proc_root, "sys/kernel/osrelease", out->driver_version, ID_SIZE);
    if (card->driver == DRIVER_DEVFREQ) {
        describe_platform_gpu(card, out);
        return;
    }
    text_copy(out->vendor, sizeof out->vendor, card->driver == DRIVER_AMDGPU ? "AMD" : "Intel");
    if (!card->asleep && card->driver == DRIVER_AMDGPU)
        describe_amd(card->directory, out);
    if (!out->name[0]) {
        char model[16];
        read_text(card->directory, "device", model, sizeof model);
        text_format(out->name, sizeof out->name, "%s GPU %s", out->vendor, model);
    }
}

static void add_card(struct sysfs *sysfs, const char *directory, enum sysfs_driver driver)
{
    struct sysfs_card **link = &sysfs->cards;
    while (*link && strcmp((*link)->directory, directory) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = mem_alloc(sizeof **link);
        text_copy((*link)->key, sizeof(*link)->key, basename(directory));
        (*link)->directory = mem_strdup(directory);
    }
    (*link)->driver = driver;
}

static void list_cards(struct sysfs *sysfs)
{
    glob_t paths = file_list(sysfs->options->sysfs_root, "bus/pci/devices/*");
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        int driver = bound_driver(paths.gl_pathv[i]);
        if (driver >= 0)
            add_card(sysfs, paths.gl_pathv[i], (enum sysfs_driver)driver);
    }
    globfree(&paths);
    paths = file_list(sysfs->options->sysfs_root, devfreq_pattern);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        add_card(sysfs, paths.gl_pathv[i], DRIVER_DEVFREQ);
    globfree(&paths);
}

static void find_state(struct sysfs_card *card)
{
    char device[PATH_MAX];
    bool devfreq = card->driver == DRIVER_DEVFREQ;
    snprintf(device, sizeof device, "%s%s", card->directory, devfreq ? "/device" : "");
    card->present = devfreq ? access(card->directory, F_OK) == 0
                            : bound_driver(card->directory) == (int)card->driver;
    card->asleep = pci_is_asleep(device);
    if (!card->present) {
        /* Whatever comes next may be another card. */
        card->was_readable = false;
        card->slow_due_ms = 0;
    }
}

static bool is_meant(const struct sysfs_card *card, const struct look *look)
{
    return !look->key || strcmp(look->key, card->key) == 0;
}

static bool needs_clients(const struct sysfs *sysfs, const struct sysfs_card *card)
{
    return card->present && !card->asleep &&
           (sysfs->options->processes || card->driver != DRIVER_AMDGPU);
}

static void scan_if_due(struct sysfs *sysfs, const struct look *look)
{
    bool needed = false;
    int64_t period_ms = look->kind == LOOK_GUARD ? GUARD_SCAN_PERIOD_MS : SCAN_PERIOD_MS;
    bool is_due = look->kind == LOOK_FRESH || look->now_ms - sysfs->scanned_ms >= period_ms;
    for (const struct sysfs_card *card = sysfs->cards; card; card = card->next) {
        if (is_meant(card, look) && needs_clients(sysfs, card)) {
            needed = true;
            is_due |= !card->clients.has_shares;
        }
    }
    if (!needed || !is_due)
        return;
    /* Utilisation is the change between two scans, so a fresh one takes both. */
    if (look->kind == LOOK_FRESH) {
        fdinfo_scan(sysfs->cards, sysfs->options->proc_root);
        usleep(FRESH_SPAN_US);
    }
    fdinfo_scan(sysfs->cards, sysfs->options->proc_root);
    sysfs->scanned_ms = look->now_ms;
}

static void send_card(const struct sysfs *sysfs, struct sysfs_card *card, const struct look *look)
{
    struct card_report report = report_new(look, card->key);
    if (card->present && !card->asleep)
        sysfs_read(card, sysfs->options, look, &report);
    /* Its files also fail if it goes to sleep or is unbound while they are read. */
    if (report.state != CARD_UP)
        find_state(card);
    if (!card->present) {
        report.failure = CARD_FAILURE_LOST;
    } else if (card->asleep) {
        report.state = CARD_ASLEEP;
        report.failure = CARD_FAILURE_NONE;
    }
    if (!card->description.name[0] || (report.state == CARD_UP && look->kind != LOOK_WATCH))
        describe(card, sysfs->options);
    report.description = card->description;

    /* Rockchip's kernels give a Mali's load themselves. */
    bool has_load = !isnan(reading_get(&report.reading, METRIC_UTILIZATION, NULL));
    if (report.state == CARD_UP && card->driver != DRIVER_AMDGPU && !has_load)
        fdinfo_add_totals(&card->clients, &report.reading);
    if (report.state == CARD_UP && sysfs->options->processes && look->kind != LOOK_WATCH)
        fdinfo_add_processes(&card->clients, sysfs->options->proc_root, &report);
    report_send(&report, look);
}

static void send_computing(const struct sysfs *sysfs, const struct sysfs_card *card,
                           const struct look *look)
{
    struct card_report report = report_new(look, card->key);
    size_t count = fdinfo_count_computing(&card->clients);
    if (card->driver == DRIVER_AMDGPU) {
        size_t with_queues = kfd_count_computing(sysfs->options->sysfs_root, card->key);
        count = MAX(count, with_queues);
    }
    report.users.computing = (double)count;
    report_send(&report, look);
}

static void sample_sysfs(void *state, const struct look *look, struct round_summary *summary)
{
    (void)summary;
    struct sysfs *sysfs = state;
    if (look->kind == LOOK_ROUND && look->now_ms >= sysfs->list_due_ms) {
        list_cards(sysfs);
        sysfs->list_due_ms = look->now_ms + report_period_ms(sysfs->options, LIST_PERIOD_MS);
    }
    for (struct sysfs_card *card = sysfs->cards; card; card = card->next)
        find_state(card);
    if (look->kind != LOOK_WATCH)
        scan_if_due(sysfs, look);
    for (struct sysfs_card *card = sysfs->cards; card; card = card->next)
        if (is_meant(card, look) && look->kind == LOOK_GUARD)
            send_computing(sysfs, card, look);
        else if (is_meant(card, look))
            send_card(sysfs, card, look);
}

const struct source sysfs_source = {
    .name = "sysfs",
    .hint = "The kernel's log (dmesg) may say more. It is tried again by itself.",
    .detect = detect_sysfs,
    .open = open_sysfs,
    .sample = sample_sysfs,
};
