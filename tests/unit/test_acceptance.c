#include "suites.h"

#include "app/acceptance.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* What the owner says of one card, "a", in JSON with single quotes. A member that is left out is
 * as on a sound card. */
static const struct situation {
    const char *result;
    const char *code;   /* of the card's first finding; NULL if it has none */
    const char *before; /* members of its readings */
    const char *after;
    const char *run; /* one more result of the step */
    const char *event;
    const char *health;
    bool is_cut_short;
} situations[] = {
    {"pass"},
    {"pass", .before = "'ecc_errors_total': {'correctable': 900}, 'pcie_replays_total': 70",
     .after = "'ecc_errors_total': {'correctable': 900}, 'pcie_replays_total': 70"},
    {"fail", "new_errors", .before = "'ecc_errors_total': {'correctable': 900}",
     .after = "'ecc_errors_total': {'correctable': 901}"},
    {"fail", "new_errors", .before = "'nvlink_replays_total': {'0': 0, '1': 4}",
     .after = "'nvlink_replays_total': {'0': 1, '1': 4}"},
    {"fail", "new_errors", .before = "'pcie_errors_total': {'nonfatal': 0}",
     .after = "'pcie_errors_total': {'nonfatal': 1}"},
    /* PCIe allows 31 bad bits a minute, and the test takes two minutes. */
    {"pass", "link_noise", .before = "'pcie_replays_total': 3",
     .after = "'pcie_replays_total': 65"},
    {"fail", "new_errors", .before = "'pcie_replays_total': 3",
     .after = "'pcie_replays_total': 66"},
    {"pass", "link_noise", .before = "'pcie_errors_total': {'correctable': 0}",
     .after = "'pcie_errors_total': {'correctable': 2}"},
    {"pass", .after = "'pcie_replays_total': 7000"},
    {"incomplete", "no_readings", .before = "'ecc_errors_total': {'uncorrectable': 0}"},

    {"pass", .run = "'status': 'unsupported'"},
    {"pass", .run = "'status': 'interrupted'", .is_cut_short = true},
    {"incomplete", "interrupted", .run = "'status': 'interrupted'"},
    {"incomplete", "device_busy", .run = "'status': 'device_busy'"},
    {"incomplete", "incomplete", .run = "'status': 'incomplete'"},
    {"incomplete", "build_failed", .run = "'status': 'build_failed', 'blame': 'driver'"},
    {"incomplete", "crashed", .run = "'status': 'crashed', 'blame': 'host'"},
    {"fail", "crashed", .run = "'status': 'crashed', 'blame': 'driver'"},
    {"fail", "wrong_result", .run = "'status': 'wrong_result', 'blame': 'device'",
     .is_cut_short = true},
    {"pass", "slow", .run = "'status': 'ok', 'slow': true"},

    {"fail", "throttled", .event = "'device': 'a', 'kind': 'raised', 'code': 'throttled'"},
    {"fail", "hang", .event = "'device': 'a', 'kind': 'hang'"},
    {"pass", .event = "'device': 'b', 'kind': 'raised', 'code': 'throttled'"},
    {"pass", .event = "'device': 'a', 'kind': 'cleared', 'code': 'throttled'"},
    {"pass", .event = "'device': 'a', 'kind': 'raised', 'code': 'below_siblings'"},
    {"fail", .event = "'device': null, 'kind': 'sxid'"},

    {"fail", "link_slow",
     .health = "'status': 'degraded', 'reasons': [{'code': 'link_slow', 'status': 'degraded'}]"},
    {"incomplete", "unknown", .health = "'status': 'unknown'"},
};

static cJSON *parse(const char *format, const char *members, const char *otherwise)
{
    char text[1024];
    const char *place = strchr(format, '@');
    text_format(text, sizeof text, "%.*s%s%s", (int)(place - format), format,
                members ? members : otherwise, place + 1);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    cJSON *tree = cJSON_Parse(text);
    ck_assert_msg(tree, "%s", text);
    return tree;
}

START_TEST(each_situation_has_its_result)
{
    static const char sensors[] = "{'sensors': [{'device': 'a', @}]}";
    const struct situation *situation = &situations[_i];
    struct acceptance_evidence evidence = {
        .sensors_before = parse(sensors, situation->before, "'up': true"),
        .sensors_after = parse(sensors, situation->after, "'up': true"),
        .last_verdict = parse("{'status': 'healthy', 'devices': [{'id': 'a', @}]}",
                              situation->health, "'status': 'healthy'"),
        .events = parse("[{@}]", situation->event, "'kind': 'card_added'"),
        .steps = parse("[{'required': true, 'job': {'results': [{'device': 'a', 'status': 'ok'},"
                       " {'device': 'a', @}]}}]",
                       situation->run, "'status': 'ok'"),
        .seconds = 120,
    };
    cJSON_AddBoolToObject(evidence.steps->child, "cut_short", situation->is_cut_short);
    cJSON *outcome = acceptance_conclude(&evidence);
    const cJSON *finding = json_member(json_member(outcome, "cards")->child, "findings")->child;
    ck_assert_str_eq(json_text(outcome, "result"), situation->result);
    ck_assert_str_eq(json_text(finding, "code"), situation->code ? situation->code : "");
    cJSON_Delete(outcome);
    acceptance_free_evidence(&evidence);
}
END_TEST

void add_acceptance_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_situation_has_its_result, 0,
                        sizeof situations / sizeof *situations);
}
