/* A report, for people. Its times stay in UTC, since its reader is somewhere else. */
#include "report/report.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

static struct document begin(const cJSON *report, enum format format, int width)
{
    const cJSON *cards = json_member(report, "cards");
    const char *serial = cJSON_GetArraySize(cards) == 1 ? json_text(cards->child, "serial") : "";
    char title[MESSAGE_SIZE];
    text_format(title, sizeof title, "GPU report from %s%s%s",
                json_text(json_member(report, "host"), "name"), serial[0] ? ", serial " : "",
                serial);
    return document_begin(format, title, width);
}

static void write_member(struct document *document, const char *name, const cJSON *object,
                         const char *key)
{
    document_pair(document, name, "%s", json_text(object, key));
}

/* Each member that is known, as name=value. */
static void write_object(struct document *document, const char *name, const cJSON *object)
{
    struct buffer pairs = {0};
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, object) {
        char *value = cJSON_IsNull(item) ? NULL : cJSON_PrintUnformatted(item);
        if (value)
            buffer_printf(&pairs, " %s=%s", item->string, value);
        free(value);
    }
    document_pair(document, name, "%s", buffer_text(&pairs));
    buffer_free(&pairs);
}

static void write_reasons(struct document *document, const char *heading, const cJSON *holder)
{
    const cJSON *reasons = json_member(holder, "reasons");
    if (cJSON_GetArraySize(reasons))
        document_heading(document, 2, "%s", heading);
    const cJSON *reason = NULL;
    cJSON_ArrayForEach (reason, reasons) {
        document_paragraph(document, "%s (%s): %s", json_text(reason, "code"),
                           json_text(reason, "status"), json_text(reason, "message"));
        write_member(document, "Since", reason, "since");
        write_object(document, "Evidence", json_member(reason, "evidence"));
        const cJSON *effect = NULL;
        cJSON_ArrayForEach (effect, json_member(reason, "effects"))
            write_member(document, "Effect", effect, "message");
        write_member(document, "Action", reason, "action");
        write_member(document, "Job", reason, "job");
        document_command(document, "Replay", json_text(reason, "replay"));
    }
}

static void write_identity(struct document *document, const cJSON *card)
{
    static const char *const members[][2] = {
        {"Serial", "serial"},
        {"UUID", "uuid"},
        {"Part number", "part_number"},
        {"PCI ids", "pci_model"},
        {"PCI address", "pci_address"},
        {"Firmware", "firmware"},
        {"InfoROM", "inforom_version"},
        {"GSP firmware", "gsp_firmware"},
        {"Driver", "driver_version"},
        {"Last verified", "verified_at"},
        {0},
    };
    document_heading(document, 1, "%s: %s", json_text(card, "id"), json_text(card, "name"));
    if (!cJSON_IsTrue(json_member(card, "present")))
        document_paragraph(document, "This card is no longer seen in the machine. What follows is "
                                     "what was last known of it.");
    write_member(document, "Verdict", card, "status");
    for (size_t i = 0; members[i][0]; i++)
        write_member(document, members[i][0], card, members[i][1]);
}

static void write_results(struct document *document, const cJSON *results)
{
    if (cJSON_GetArraySize(results))
        document_heading(document, 2, "Runs that failed or were slow");
    const cJSON *result = NULL;
    cJSON_ArrayForEach (result, results) {
        const char *unit = json_text(result, "unit");
        double value = json_number(result, "value");
        if (isnan(value))
            document_paragraph(document, "%s ended as %s: %s", json_text(result, "label"),
                               json_text(result, "status"), json_text(result, "message"));
        else
            document_paragraph(document, "%s reached %s; its baseline was %s.",
                               json_text(result, "label"), show_quantity(value, unit).text,
                               show_quantity(json_number(result, "baseline"), unit).text);
        write_member(document, "Time", result, "finished_at");
        write_member(document, "Job", result, "job");
        write_object(document, "Parameters", json_member(result, "params"));
        write_object(document, "Details", json_member(result, "details"));
        write_object(document, "Sensors", json_member(result, "conditions"));
        document_command(document, "Replay", json_text(result, "replay"));
    }
}

static void write_counters(struct document *document, const cJSON *counters)
{
    static const struct column columns[] = {{"COUNTER"}, {"VALUE", true}, {"SINCE"}, {0}};
    struct table table = {.columns = columns};
    const cJSON *counter = NULL;
    cJSON_ArrayForEach (counter, counters) {
        table_add(&table, "%s", json_text(counter, "description"));
        table_add(&table, "%.0f", json_number(counter, "value"));
        table_add(&table, "%s", json_text(counter, "since"));
    }
    document_heading(document, 2, "Error counters");
    if (!table.count)
        document_paragraph(document, "Its sensors have given none.");
    document_table(document, &table);
}

static void write_events(struct document *document, const cJSON *card)
{
    static const struct column columns[] = {{"TIME"}, {"KIND"}, {"CODE"}, {"WHAT HAPPENED"}, {0}};
    struct table table = {.columns = columns};
    const cJSON *event = NULL;
    cJSON_ArrayForEach (event, json_member(card, "events")) {
        struct buffer text = {0};
        buffer_add(&text, json_text(event, "message"));
        if (json_number(event, "count") > 1)
            buffer_printf(&text, " (%.0f times, until %s)", json_number(event, "count"),
                          json_text(event, "last_time"));
        if (json_text(event, "by")[0])
            buffer_printf(&text, " (by %s)", json_text(event, "by"));
        if (json_text(event, "note")[0])
            buffer_printf(&text, " (note: %s)", json_text(event, "note"));
        table_add(&table, "%s", json_text(event, "time"));
        table_add(&table, "%s", json_text(event, "kind"));
        table_add(&table, "%s", json_text(event, "code"));
        table_add(&table, "%s", buffer_text(&text));
        buffer_free(&text);
    }
    if (table.count)
        document_heading(document, 2, "Events, newest first");
    document_table(document, &table);
    if (cJSON_IsTrue(json_member(card, "has_older_events")))
        document_paragraph(document, "`clvitals events` has older ones.");
}

static void write_host(struct document *document, const cJSON *report)
{
    const cJSON *host = json_member(report, "host");
    document_pair(document, "Made", "%s, by clvitals %s", json_text(report, "created_at"),
                  json_text(host, "clvitals"));
    write_member(document, "Host", host, "name");
    document_pair(document, "Kernel", "Linux %s, %s", json_text(host, "kernel"),
                  json_text(host, "architecture"));
    if (json_text(report, "history_problem")[0])
        document_paragraph(document, "Events, runs or readings are missing from this report: %s",
                           json_text(report, "history_problem"));
}

static void write_card(struct document *document, const cJSON *card)
{
    write_identity(document, card);
    write_reasons(document, "What is held against it", card);
    write_results(document, json_member(card, "results"));
    write_counters(document, json_member(card, "counters"));
    write_events(document, card);
    report_write_readings(document, json_member(card, "readings"));
}

char *report_print(const cJSON *report, enum format format, int width, report_preface *preface)
{
    if (format == FORMAT_JSON)
        return json_print_readable(cJSON_Duplicate(report, true));
    struct document document = begin(report, format, width);
    write_host(&document, report);
    if (preface)
        preface(&document, report);
    write_reasons(&document, "What is held against the machine", report);
    const cJSON *card = NULL;
    cJSON_ArrayForEach (card, json_member(report, "cards"))
        write_card(&document, card);
    return document_end(&document);
}
