/* Who is using a card, from the DRM usage statistics in /proc/PID/fdinfo. */
#include "sensors/sysfs_card.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_CLIENTS = 4096
};

static struct drm_engine *engine_named(struct drm_client *client, const char *text, double now_ns)
{
    struct drm_engine added = {.busy = NAN,
                               .elapsed = now_ns,
                               .busy_cycles = NAN,
                               .total_cycles = NAN,
                               .capacity = 1,
                               .share = NAN};
    text_copy(added.name, sizeof added.name, text);
    size_t at = 0;
    while (at < client->engine_count && strcmp(client->engines[at].name, added.name) != 0)
        at++;
    if (at == MAX_ENGINES)
        return NULL;
    if (at == client->engine_count)
        client->engines[client->engine_count++] = added;
    return &client->engines[at];
}

static void parse_engine_line(const char *key, double number, double now_ns,
                              struct drm_client *client)
{
    enum {
        CAPACITY,
        BUSY_TIME,
        BUSY_CYCLES,
        TOTAL_CYCLES,
        KINDS
    };
    static const char *const prefixes[KINDS] = {[CAPACITY] = "drm-engine-capacity-",
                                                [BUSY_TIME] = "drm-engine-",
                                                [BUSY_CYCLES] = "drm-cycles-",
                                                [TOTAL_CYCLES] = "drm-total-cycles-"};
    size_t kind = 0;
    while (kind < KINDS && !text_starts_with(key, prefixes[kind]))
        kind++;
    struct drm_engine *engine =
        kind < KINDS ? engine_named(client, key + strlen(prefixes[kind]), now_ns) : NULL;
    if (!engine)
        return;
    if (kind == CAPACITY)
        engine->capacity = number;
    else if (kind == BUSY_TIME)
        engine->busy = number;
    else if (kind == BUSY_CYCLES)
        engine->busy_cycles = number;
    else
        engine->total_cycles = number;
}

static double unit_bytes(const char *unit)
{
    if (strstr(unit, "KiB"))
        return 0x1p10;
    return strstr(unit, "MiB") ? 0x1p20 : 1;
}

static void parse_line(const char *key, const char *value, double now_ns, struct drm_client *client)
{
    static const char *const memory_keys[] = {"drm-total-local0", "drm-total-vram0",
                                              "drm-total-vram", "drm-memory-vram", NULL};
    static const char *const shared_keys[] = {"drm-total-system0", "drm-total-gtt", NULL};
    char *unit = NULL;
    double number = strtod(value, &unit);
    if (unit == value || !(number >= 0 && isfinite(number)))
        return;
    if (strcmp(key, "drm-client-id") == 0)
        client->id = number;
    else if (text_find(memory_keys, key) >= 0)
        client->memory_bytes = number * unit_bytes(unit);
    else if (text_find(shared_keys, key) >= 0)
        client->shared_bytes = number * unit_bytes(unit);
    else
        parse_engine_line(key, number, now_ns, client);
}

/* Cycles are of use only with a count of all cycles to hold them against, which Mali lacks. */
static void choose_unit(struct drm_engine *engine)
{
    if (isnan(engine->busy) && !isnan(engine->total_cycles)) {
        engine->busy = engine->busy_cycles;
        engine->elapsed = engine->total_cycles;
    }
}

bool fdinfo_parse(char *text, double now_ns, struct drm_client *client)
{
    *client = (struct drm_client){.id = NAN, .memory_bytes = NAN, .shared_bytes = NAN};
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *colon = strchr(line, ':');
        if (!colon)
            continue;
        *colon = '\0';
        parse_line(line, colon + 1, now_ns, client);
    }
    for (size_t i = 0; i < client->engine_count; i++)
        choose_unit(&client->engines[i]);
    return !isnan(client->id);
}

static const struct drm_client *find_client(const struct drm_clients *clients, double id)
{
    for (size_t i = 0; i < clients->count; i++)
        if (clients->items[i].id == id)
            return &clients->items[i];
    return NULL;
}

static void find_shares(struct drm_client *client, const struct drm_client *before)
{
    for (size_t i = 0; before && i < MIN(client->engine_count, before->engine_count); i++) {
        struct drm_engine *engine = &client->engines[i];
        const struct drm_engine *last = &before->engines[i];
        if (strcmp(engine->name, last->name) == 0 && engine->elapsed > last->elapsed &&
            !isnan(engine->busy - last->busy))
            engine->share = fmin(fmax(engine->busy - last->busy, 0) /
                                     (engine->elapsed - last->elapsed) / fmax(engine->capacity, 1),
                                 1);
    }
}

/* By the name of its device file, since reading a sleeping card's fdinfo could wake it. */
static struct sysfs_card *owner_of(struct sysfs_card *cards, const char *node)
{
    for (struct sysfs_card *card = cards; card; card = card->next) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s%s/drm/%s", card->directory,
                    card->driver == DRIVER_DEVFREQ ? "/device" : "", node);
        if (card->present && !card->asleep && access(path, F_OK) == 0)
            return card;
    }
    return NULL;
}

static void add_descriptor(struct sysfs_card *card, const char *proc_root, const char *pid,
                           const char *descriptor)
{
    char name[PATH_MAX];
    char text[4096];
    struct drm_client client;
    struct drm_clients *clients = &card->clients;
    snprintf(name, sizeof name, "%s/fdinfo/%s", pid, descriptor);
    if (!file_read(proc_root, name, text, sizeof text)) {
        clients->complete &= errno == ENOENT; /* it has been closed since */
        return;
    }
    if (!fdinfo_parse(text, clock_now_s() * 1e9, &client) || clients->count == MAX_CLIENTS) {
        clients->complete = false; /* an older kernel, which keeps no statistics */
        return;
    }
    if (find_client(clients, client.id))
        return; /* a duplicated or inherited descriptor */
    client.pid = (unsigned)strtoul(pid, NULL, 10);
    find_shares(&client, find_client(&card->last_clients, client.id));
    clients->items = mem_resize(clients->items, clients->count + 1, sizeof client);
    clients->items[clients->count++] = client;
}

/* False if the process's descriptors are hidden from us. */
static bool scan_process(struct sysfs_card *cards, const char *proc_root, const char *pid)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/fd", proc_root, pid);
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return errno == ENOENT || errno == ESRCH;
    bool visible = true;
    for (const struct dirent *entry = NULL; visible && (entry = readdir(descriptors));) {
        char target[64] = "";
        visible = readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) >= 0 ||
                  errno != EACCES;
        struct sysfs_card *card =
            text_starts_with(target, "/dev/dri/") ? owner_of(cards, basename(target)) : NULL;
        if (card)
            add_descriptor(card, proc_root, pid, entry->d_name);
    }
    closedir(descriptors);
    return visible;
}

void fdinfo_scan(struct sysfs_card *cards, const char *proc_root)
{
    for (struct sysfs_card *card = cards; card; card = card->next) {
        free(card->last_clients.items);
        card->last_clients = card->clients;
        card->clients = (struct drm_clients){
            .complete = true, .scanned = true, .has_shares = card->last_clients.scanned};
    }
    /* With hidepid, other users' processes are not even listed; process 1 is always another's. */
    bool complete = false;
    bool hidden = false;
    DIR *processes = opendir(proc_root);
    for (const struct dirent *entry = NULL; processes && (entry = readdir(processes));) {
        complete |= strcmp(entry->d_name, "1") == 0;
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            hidden |= !scan_process(cards, proc_root, entry->d_name);
    }
    if (processes)
        closedir(processes);
    for (struct sysfs_card *card = cards; card; card = card->next)
        card->clients.complete &= complete && !hidden;
}

/* Sums the clients of one process, or with pid 0 all. The busiest engine is the utilisation. */
static void sum_clients(const struct drm_clients *clients, unsigned pid, struct reading *out)
{
    for (size_t at = 0; at < clients->count; at++) {
        const struct drm_client *client = &clients->items[at];
        if (pid && client->pid != pid)
            continue;
        reading_set(out, METRIC_MEMORY_USED, NULL,
                    fmax(reading_get(out, METRIC_MEMORY_USED, NULL), 0) + client->memory_bytes);
        reading_set(out, METRIC_MAPPED_USED, "gtt",
                    fmax(reading_get(out, METRIC_MAPPED_USED, "gtt"), 0) + client->shared_bytes);
        for (size_t i = 0; i < client->engine_count; i++) {
            const char *name = client->engines[i].name;
            double share = fmax(reading_get(out, METRIC_ENGINE_UTILIZATION, name), 0) +
                           client->engines[i].share;
            share = share > 1 ? 1 : share;
            reading_set(out, METRIC_ENGINE_UTILIZATION, name, share);
            reading_raise(out, METRIC_UTILIZATION, NULL, share);
        }
    }
}

void fdinfo_add_totals(const struct drm_clients *clients, struct reading *out)
{
    if (!clients->complete)
        return;
    sum_clients(clients, 0, out);
    if (!clients->count && clients->has_shares)
        reading_set(out, METRIC_UTILIZATION, NULL, 0);
}

size_t fdinfo_count_computing(const struct drm_clients *clients)
{
    static const double least_share = 0.05; /* above what an idle desktop takes */
    size_t count = 0;
    unsigned last_pid = 0;
    for (size_t at = 0; at < clients->count; at++) {
        const struct drm_client *client = &clients->items[at];
        for (size_t i = 0; i < client->engine_count && client->pid != last_pid; i++) {
            if (client->engines[i].share >= least_share) {
                last_pid = client->pid;
                count++;
            }
        }
    }
    return count;
}

void fdinfo_add_processes(const struct drm_clients *clients, const char *proc_root,
                          struct card_report *report)
{
    report->processes.known = true;
    report->processes.is_partial = !clients->complete;
    for (size_t i = 0; i < clients->count; i++) {
        unsigned pid = clients->items[i].pid;
        if (i && clients->items[i - 1].pid == pid)
            continue;
        struct reading sums = {0};
        sum_clients(clients, pid, &sums);
        report_add_process(
            report, proc_root,
            (struct process){.pid = pid,
                             .mig_instance = NO_MIG_INSTANCE,
                             .memory_bytes = reading_get(&sums, METRIC_MEMORY_USED, NULL),
                             .utilization = reading_get(&sums, METRIC_UTILIZATION, NULL)});
        reading_free(&sums);
    }
}
