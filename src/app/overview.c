#include "app/overview.h"

#include "base/mem.h"
#include "base/text.h"
#include "health/reason.h"
#include "model/card_report.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

bool overview_fetch(struct overview *overview, struct client *client, struct error *error)
{
    const char *device = client->invocation->device;
    *overview = (struct overview){.is_partial = device};
    overview->health = client_get(client, "/health",
                                  (const char *const[]){"strict", "false", "device", device, NULL});
    *error = overview->health.error;
    if (!error->code) {
        overview->sensors =
            client_get(client, "/sensors", (const char *const[]){"device", device, NULL});
        *error = overview->sensors.error;
    }
    if (!error->code) {
        overview->devices = client_call(client, "GET", "/devices", NULL);
        *error = overview->devices.error;
    }
    return !error->code;
}

void overview_free(struct overview *overview)
{
    response_free(&overview->health);
    response_free(&overview->sensors);
    response_free(&overview->devices);
}

cJSON *overview_to_json(const struct overview *overview)
{
    cJSON *tree = cJSON_Duplicate(overview->health.json, true);
    cJSON_AddItemToObject(tree, "sensors",
                          cJSON_Duplicate(json_member(overview->sensors.json, "sensors"), true));
    cJSON_AddItemToObject(tree, "problems",
                          cJSON_Duplicate(json_member(overview->devices.json, "problems"), true));
    return tree;
}

static bool is_shown(const cJSON *diagnosis)
{
    return cJSON_IsTrue(json_member(diagnosis, "counts")) ||
           cJSON_GetArraySize(json_member(diagnosis, "reasons"));
}

char *overview_sum_up(const struct overview *overview)
{
    static const enum health order[] = {HEALTH_FAULTY, HEALTH_DEGRADED, HEALTH_UNKNOWN,
                                        HEALTH_HEALTHY};
    const cJSON *verdict = overview->health.json;
    struct buffer counts = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        size_t count = 0;
        const cJSON *diagnosis = NULL;
        cJSON_ArrayForEach (diagnosis, json_member(verdict, "devices"))
            count += is_shown(diagnosis) &&
                     text_find(health_names, json_text(diagnosis, "status")) == (int)order[i];
        if (count)
            buffer_printf(&counts, "%s%zu %s", counts.length ? ", " : "", count,
                          health_names[order[i]]);
    }
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct buffer line = {0};
    buffer_printf(&line, "%s%s is %s; devices: %s", overview->is_partial ? "This part of " : "",
                  host, json_text(verdict, "status"), counts.length ? counts.data : "none");
    buffer_free(&counts);
    return buffer_take(&line);
}

static double find_index(const struct overview *overview, const char *id)
{
    return json_number(json_find(json_member(overview->devices.json, "devices"), "id", id),
                       "index");
}

/* A card's readings are under its first partition's id, and all its partitions share its index. */
static const cJSON *find_card(const struct overview *overview, const char *id, double index)
{
    const cJSON *cards = json_member(overview->sensors.json, "sensors");
    const cJSON *card = json_find(cards, "device", id);
    for (const cJSON *other = cards ? cards->child : NULL; other && !card; other = other->next)
        if (find_index(overview, json_text(other, "device")) == index)
            card = other;
    return card;
}

static struct shown show_memory(const cJSON *card)
{
    double used = json_number(card, "memory_used_bytes");
    double total = json_number(card, "memory_total_bytes");
    bool is_large = fmax(used, total) >= 0x1p32;
    double unit = is_large ? 0x1p30 : 0x1p20;
    struct shown shown = show_whole(used / unit, is_large ? "G" : "M");
    if (!isnan(used) && !isnan(total))
        text_format(shown.text, sizeof shown.text, "%.0f/%.0f%s", used / unit, total / unit,
                    is_large ? "G" : "M");
    return shown;
}

static void name_users(struct overview_row *row)
{
    struct buffer names = {0};
    const cJSON *tenant = NULL;
    cJSON_ArrayForEach (tenant, json_member(row->card, "tenants")) {
        bool is_job = json_text(tenant, "slurm_job")[0];
        buffer_add_item(&names, ", ", is_job ? "job " : "");
        buffer_add(&names, json_text(tenant, "tenant"));
    }
    text_copy(row->users, sizeof row->users, buffer_text(&names));
    buffer_free(&names);
}

static struct overview_row make_row(const struct overview *overview, const cJSON *diagnosis)
{
    const char *id = json_text(diagnosis, "id");
    double index = find_index(overview, id);
    const cJSON *card = find_card(overview, id, index);
    const char *state = json_text(card, "state");
    struct overview_row row = {
        .diagnosis = diagnosis,
        .card = card,
        .index = index,
        .sensors = text_find(card_state_names, state) == CARD_UP ? "" : state,
        .busy = show_whole(100 * json_number(card, "utilization_ratio"), "%"),
        .memory = show_memory(card),
        .temperature =
            show_whole(json_number(json_member(card, "temperature_celsius"), "gpu"), "C"),
        .power = show_whole(json_number(card, "power_watts"), "W"),
        .clock = show_whole(json_number(json_member(card, "clock_hertz"), "graphics") / 1e6, ""),
    };
    name_users(&row);
    return row;
}

struct overview_row *overview_rows(const struct overview *overview, size_t *count)
{
    const cJSON *diagnoses = json_member(overview->health.json, "devices");
    struct overview_row *rows =
        mem_alloc(((size_t)cJSON_GetArraySize(diagnoses) + 1) * sizeof *rows);
    *count = 0;
    const cJSON *diagnosis = NULL;
    cJSON_ArrayForEach (diagnosis, diagnoses) {
        if (!is_shown(diagnosis))
            continue;
        /* An insertion sort keeps a card's partitions in order. Those with no index come last. */
        struct overview_row row = make_row(overview, diagnosis);
        size_t at = (*count)++;
        for (; at && !isnan(row.index) && !(rows[at - 1].index <= row.index); at--)
            rows[at] = rows[at - 1];
        rows[at] = row;
    }
    return rows;
}
