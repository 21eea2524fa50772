/* AMD, Intel and Mali cards: finding them in sysfs, and when to read what. */
#include "sensors/sysfs_card.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LIST_PERIOD_MS = 10000,
    SCAN_PERIOD_MS = 5000, /* a scan opens a directory for every process on the machine */
    CHECK_SPAN_US = 100000,
};

static const char *const driver_names[] = {"amdgpu", "i915", "xe", NULL};

struct sysfs {
    const struct source_options *options;
    struct sysfs_card *cards;
    int64_t list_due_ms;
    int64_t scan_due_ms;
};

static void *open_sysfs(const struct source_options *options, struct error *error)
{
    (void)error;
    struct sysfs *sysfs = mem_alloc(sizeof *sysfs);
    sysfs->options = options;
    return sysfs;
}

/* -1 if none of ours is bound to the PCI device. */
static int bound_driver(const char *directory)
{
    char link[PATH_MAX];
    char target[PATH_MAX] = "";
    snprintf(link, sizeof link, "%s/driver", directory);
    return readlink(link, target, sizeof target - 1) > 0 ? text_find(driver_names, basename(target))
                                                         : -1;
}

static void add_file_text(cJSON *description, const char *key, const char *directory,
                          const char *name)
{
    char text[NAME_SIZE];
    file_read(directory, name, text, sizeof text);
    json_add_clean_text(description, key, text);
}

/* Asking amdgpu for its strings can wake the card, so a sleeping one gets a plain name for now. */
static void describe(struct sysfs_card *card)
{
    const char *vendor = card->driver == DRIVER_MALI     ? "Arm"
                         : card->driver == DRIVER_AMDGPU ? "AMD"
                                                         : "Intel";
    char name[NAME_SIZE] = "";
    char number[16];
    cJSON_Delete(card->description);
    card->description = cJSON_CreateObject();
    if (!card->asleep && card->driver == DRIVER_AMDGPU) {
        file_read(card->directory, "product_name", name, sizeof name);
        add_file_text(card->description, "serial", card->directory, "unique_id");
        add_file_text(card->description, "firmware", card->directory, "vbios_version");
    }
    file_read(card->directory, "device", number, sizeof number);
    if (!text_trim(name)[0])
        text_format(name, sizeof name, "%s %s %s", vendor,
                    card->driver == DRIVER_MALI ? "Mali" : "GPU", number);
    json_add_clean_text(card->description, "name", name);
    json_add_text(card->description, "vendor", vendor);
}

static void add_card(struct sysfs *sysfs, const char *directory, enum sysfs_driver driver)
{
    struct sysfs_card **link = &sysfs->cards;
    while (*link && strcmp((*link)->directory, directory) != 0)
        link = &(*link)->next;
    if (*link)
        return;
    struct sysfs_card *card = *link = mem_alloc(sizeof *card);
    text_copy(card->key, sizeof card->key, basename(directory));
    card->directory = mem_strdup(directory);
    card->driver = driver;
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
    paths = file_list(sysfs->options->sysfs_root, mali_pattern);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        add_card(sysfs, paths.gl_pathv[i], DRIVER_MALI);
    globfree(&paths);
}

static void find_state(struct sysfs_card *card)
{
    char device[PATH_MAX];
    bool was_awake = card->present && !card->asleep;
    bool mali = card->driver == DRIVER_MALI;
    snprintf(device, sizeof device, "%s%s", card->directory, mali ? "/device" : "");
    card->present = mali ? access(card->directory, F_OK) == 0
                         : bound_driver(card->directory) == (int)card->driver;
    card->asleep = source_is_asleep(device);
    if (!card->description || (card->present && !card->asleep && !was_awake))
        describe(card);
}

static bool needs_clients(const struct sysfs *sysfs, const struct sysfs_card *card)
{
    return card->present && !card->asleep &&
           (sysfs->options->processes || card->driver == DRIVER_I915 || card->driver == DRIVER_XE);
}

static void send_card(const struct sysfs *sysfs, struct sysfs_card *card, const struct order *order)
{
    struct reading reading = {0};
    enum card_state state = !card->present ? CARD_DOWN : card->asleep ? CARD_ASLEEP : CARD_UP;
    if (state == CARD_UP)
        sysfs_read(card, sysfs->options->sysfs_root, order, &reading);
    if (state == CARD_UP && (card->driver == DRIVER_I915 || card->driver == DRIVER_XE))
        fdinfo_add_totals(&card->clients, &reading);
    cJSON *report = report_new(order, card->key, state, &reading);
    reading_free(&reading);
    report_describe(report, card->description);
    if (state == CARD_UP && sysfs->options->processes)
        fdinfo_add_processes(&card->clients, sysfs->options->proc_root, report);
    parent_send(report);
}

static void sample_sysfs(void *state, const struct order *order, struct error *trouble)
{
    (void)trouble;
    struct sysfs *sysfs = state;
    if (order->now_ms >= sysfs->list_due_ms) {
        list_cards(sysfs);
        sysfs->list_due_ms = order->now_ms + LIST_PERIOD_MS;
    }
    bool scan = false;
    bool first_scan = false;
    for (struct sysfs_card *card = sysfs->cards; card; card = card->next) {
        find_state(card);
        if (needs_clients(sysfs, card) && (!order->key || strcmp(order->key, card->key) == 0)) {
            scan = true;
            first_scan |= !card->clients.has_shares;
        }
    }
    /* Utilisation is the change between two scans, so a fresh one takes both. */
    if (scan && order->look == LOOK_CHECK) {
        fdinfo_scan(sysfs->cards, sysfs->options->proc_root);
        usleep(CHECK_SPAN_US);
    }
    if (scan &&
        (order->look == LOOK_CHECK ||
         (order->look == LOOK_ROUND && (first_scan || order->now_ms >= sysfs->scan_due_ms)))) {
        fdinfo_scan(sysfs->cards, sysfs->options->proc_root);
        sysfs->scan_due_ms = order->now_ms + SCAN_PERIOD_MS;
    }
    for (struct sysfs_card *card = sysfs->cards; card; card = card->next)
        if (!order->key || strcmp(order->key, card->key) == 0)
            send_card(sysfs, card, order);
}

const struct source sysfs_source = {open_sysfs, sample_sysfs};
