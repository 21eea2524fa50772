/* The outcome of `clvitals accept`, for people. */
#include "app/acceptance.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>

static enum acceptance_result read_result(const cJSON *object, const char *key)
{
    return (enum acceptance_result)text_find(acceptance_result_names, json_text(object, key));
}

static void add_figure(struct table *table, const cJSON *card, const char *workload,
                       const char *unit)
{
    double value = json_number(json_member(card, "figures"), workload);
    table_add(table, "%s", isnan(value) ? "" : show_quantity(value, unit).text);
}

static void write_cards(struct document *document, const cJSON *cards)
{
    static const struct column columns[] = {
        {"CARD"},       {"SERIAL"},     {"FP32", true}, {"MEMORY", true},
        {"LINK", true}, {"TEMP", true}, {"RESULT"},     {0}};
    static const char *const results[] = {"pass", "FAIL", "untested"};
    struct table table = {.columns = columns};
    const cJSON *card = NULL;
    cJSON_ArrayForEach (card, cards) {
        double hottest = json_number(card, "max_temperature_celsius");
        table_add(&table, "%s", json_text(card, "id"));
        table_add(&table, "%s", json_text(card, "serial"));
        add_figure(&table, card, "fp32", "FLOP/s");
        add_figure(&table, card, "mem_copy", "B/s");
        add_figure(&table, card, "host_to_device", "B/s");
        table_add(&table, "%s", isnan(hottest) ? "" : show_number(hottest, "C").text);
        table_add(&table, "%s", results[read_result(card, "result")]);
    }
    document_table(document, &table);
}

static void write_findings(struct document *document, const char *name, const cJSON *holder)
{
    static const char *const verbs[] = {"has a note", "fails", "is not fully tested"};
    const cJSON *finding = NULL;
    cJSON_ArrayForEach (finding, json_member(holder, "findings")) {
        const char *hint = json_text(finding, "hint");
        document_paragraph(document, "%s %s: %s [%s].%s%s", name,
                           verbs[read_result(finding, "effect")], json_text(finding, "message"),
                           json_text(finding, "code"), hint[0] ? " " : "", hint);
    }
}

static void write_omissions(struct document *document, const cJSON *outcome)
{
    struct buffer names = {0};
    const cJSON *step = NULL;
    cJSON_ArrayForEach (step, json_member(outcome, "steps"))
        if (cJSON_IsTrue(json_member(step, "cut_short")))
            buffer_add_item(&names, " and ", json_text(step, "workload"));
    if (names.length)
        document_paragraph(document,
                           "There was no time for all of %s, which a longer --duration includes.",
                           names.data);
    buffer_free(&names);
}

static void write_conclusion(struct document *document, const cJSON *outcome)
{
    static const char *const words[] = {"PASS", "FAIL", "INCOMPLETE"};
    int passed = 0;
    double runs = 0;
    const cJSON *card = NULL;
    cJSON_ArrayForEach (card, json_member(outcome, "cards")) {
        passed += read_result(card, "result") == ACCEPTANCE_PASS;
        runs += json_number(card, "runs_verified");
    }
    int count = cJSON_GetArraySize(json_member(outcome, "cards"));
    document_paragraph(document, "%s: %d of %d card%s passed, with %.0f verified runs in %s",
                       words[read_result(outcome, "result")], passed, count, count == 1 ? "" : "s",
                       runs, show_duration(json_number(outcome, "seconds")).text);
}

void acceptance_write(struct document *document, const cJSON *outcome)
{
    const cJSON *cards = json_member(outcome, "cards");
    write_cards(document, cards);
    write_findings(document, "The machine", outcome);
    const cJSON *card = NULL;
    cJSON_ArrayForEach (card, cards)
        write_findings(document, json_text(card, "id"), card);
    write_omissions(document, outcome);
    write_conclusion(document, outcome);
}
