/* The rules that judge what a driver reports, and the resets that end their reasons. */
#include "suites.h"

#include "base/mem.h"
#include "rig.h"

static const char after_reset[] = "'energy_joules_total': 5";

static void reset_card(struct rig *rig, int card)
{
    rig_read(rig, card, after_reset);
    rig_read(rig, card, NULL);
}

static const struct {
    const char *verdict;
    unsigned codes[24]; /* up to a 0 */
} xid_cases[] = {
    {"faulty hardware_xid:reset", {46, 48, 62, 64, 74, 95, 110, 119, 120, 136, 140}},
    {"faulty hardware_xid:reset", {143, 144, 145, 146, 147, 148, 149, 150, 155, 156, 158, 169}},
    {"faulty hardware_xid:reset", {109, 154, 166, 167, 168, 170}}, /* with no recovery action */
    {"faulty hardware_xid:reboot", {79, 151}},
    {"faulty hardware_xid:inspect", {54}},
    {"degraded repeated_errors:inspect", {157, 161, 165}},
};

static const char *find_xid_verdict(unsigned code)
{
    for (size_t i = 0; i < COUNT_OF(xid_cases); i++)
        for (const unsigned *listed = xid_cases[i].codes; *listed; listed++)
            if (*listed == code)
                return xid_cases[i].verdict;
    return "healthy";
}

START_TEST(each_xid_has_its_verdict_and_its_event)
{
    for (unsigned code = 1; code <= 200; code++) {
        struct rig *rig = rig_new(2);
        char event[16];
        snprintf(event, sizeof event, "xid %u", code);
        rig_xid(rig, 1, code);
        ck_assert_msg(strcmp(rig_verdict(rig, 1), find_xid_verdict(code)) == 0, "%s gives %s",
                      event, rig->text);
        assert_verdict(rig, 0, "healthy");
        ck_assert(strstr(rig_events(rig), event));
        rig_free(rig);
    }
}
END_TEST

START_TEST(the_driver_says_whether_a_program_alone_caused_a_timeout)
{
    struct rig *rig = rig_new(1);
    rig_read(rig, 0, "'recovery_action': 0");
    rig_xid(rig, 0, 109);
    rig_stop_reading(rig, 0, CARD_PAUSED, CARD_FAILURE_NONE);
    rig_xid(rig, 0, 109);
    rig_read(rig, 0, "'recovery_action': 0");
    assert_verdict(rig, 0, "healthy");
    rig_xid(rig, 0, 109);
    rig_read(rig, 0, "'recovery_action': 1");
    assert_verdict(rig, 0, "faulty reset_required:reset");
    rig_free(rig);
}
END_TEST

static const struct {
    struct gpu_event event;
    int times;
    int card;
    const char *verdict; /* after the last time; until then it is healthy */
    const char *message;
} event_cases[] = {
    {{GPU_EVENT_XID, 92}, 10, 0, "degraded repeated_errors:inspect", "Xid 92 has occurred 10"},
    {{GPU_EVENT_XID, 94}, 10, 0, "degraded repeated_errors:inspect", "Xid 94 has occurred 10"},
    {{GPU_EVENT_XID, 13}, 500, 0, "healthy", ""},
    {{GPU_EVENT_XID, 31}, 500, 0, "healthy", ""},
    {{GPU_EVENT_XID, 48, .repeat = true}, 1, 0, "healthy", ""},
    {{GPU_EVENT_XID, 154, .text = "changed from 0x1 (GPU Reset Required) to 0x0 (None)"},
     1,
     0,
     "healthy",
     ""},
    {{GPU_EVENT_XID, 154, .text = "changed from 0x0 (None) to 0x2 (Node Reboot Required)"},
     1,
     0,
     "faulty hardware_xid:reboot",
     "Xid 154"},
    {{GPU_EVENT_XID, 79}, 1, MACHINE, "faulty hardware_xid:reboot", "fallen off the bus"},
    {{GPU_EVENT_HANG}, 50, 0, "healthy", ""},
    {{GPU_EVENT_RESET}, 3, 0, "degraded repeated_errors:inspect", "its driver has occurred 3"},
    {{GPU_EVENT_RESET_FAILED, .text = "-62"}, 1, 0, "faulty reset_failed:reboot", "reset it: -62"},
    {{GPU_EVENT_SXID, 12028}, 50, MACHINE, "healthy", ""},
    {{GPU_EVENT_SXID, 20034, .fatal = true}, 1, MACHINE, "faulty switch_error:reboot", "20034"},
};

START_TEST(an_event_raises_its_reason_until_a_restart_or_a_quiet_day)
{
    int card = event_cases[_i].card;
    struct rig *rig = rig_new(1);
    for (int i = 0; i < event_cases[_i].times; i++) {
        assert_verdict(rig, card, "healthy");
        rig_report(rig, card, event_cases[_i].event);
    }
    rig_wait(rig, DAY_MS - MINUTE_MS);
    assert_verdict(rig, card, event_cases[_i].verdict);
    assert_contains(rig_reason(rig, card, "message"), event_cases[_i].message);
    rig_wait(rig, MINUTE_MS);
    if (strstr(event_cases[_i].verdict, "faulty")) {
        reset_card(rig, 0);
        assert_verdict(rig, card, event_cases[_i].verdict);
        rig->inputs.boot_id = "second boot";
        rig_wait(rig, 1);
    }
    assert_verdict(rig, card, "healthy");
    rig_free(rig);
}
END_TEST

START_TEST(errors_that_are_days_apart_do_not_add_up)
{
    struct rig *rig = rig_new(1);
    for (int i = 0; i < 50; i++) {
        rig_xid(rig, 0, 92);
        rig_wait(rig, DAY_MS / 4);
    }
    ck_assert(!strstr(rig_events(rig), "raised"));
    rig_free(rig);
}
END_TEST

START_TEST(a_fault_that_returns_after_its_remedy_asks_for_more)
{
    struct rig *rig = rig_new(1);
    rig_xid(rig, 0, 119);
    rig_xid(rig, 0, 119);
    assert_verdict(rig, 0, "faulty hardware_xid:reset");
    reset_card(rig, 0);
    ck_assert_str_eq(rig_events(rig),
                     "xid 119, raised hardware_xid, xid 119, cleared hardware_xid");
    rig_xid(rig, 0, 62); /* another fault */
    assert_verdict(rig, 0, "faulty hardware_xid:reset");
    rig_xid(rig, 0, 119);
    reset_card(rig, 0);
    assert_verdict(rig, 0, "faulty hardware_xid:reboot");
    assert_contains(rig_reason(rig, 0, "message"), "come back after its remedy");
    rig->inputs.boot_id = "second boot";
    rig_wait(rig, 1);
    rig_xid(rig, 0, 119);
    rig->inputs.boot_id = "third boot";
    reset_card(rig, 0);
    assert_verdict(rig, 0, "faulty hardware_xid:replace");
    rig_clear(rig, 0, false);
    rig_wait(rig, 31 * (int64_t)DAY_MS);
    rig_xid(rig, 0, 119);
    assert_verdict(rig, 0, "faulty hardware_xid:reset");
    rig_free(rig);
}
END_TEST

START_TEST(a_loose_power_cable_never_condemns_the_card)
{
    struct rig *rig = rig_new(1);
    rig_xid(rig, 0, 54);
    rig_clear(rig, 0, false);
    rig_xid(rig, 0, 54);
    assert_verdict(rig, 0, "faulty hardware_xid:inspect");
    rig_free(rig);
}
END_TEST

START_TEST(a_reset_shows_in_the_energy_or_the_recovery_action)
{
    static const struct {
        const char *before;
        const char *after;
        const char *verdict;
    } cases[] = {
        {NULL, after_reset, "healthy"},
        {NULL, "'energy_joules_total': 1.01e6", "faulty hardware_xid:reset"},
        {NULL, "'energy_joules_total': 0", "faulty hardware_xid:reset"},
        {NULL, "'energy_joules_total': null", "faulty hardware_xid:reset"},
        {"'recovery_action': 1", "'recovery_action': 0", "healthy"},
        {"'recovery_action': 4", "'recovery_action': 0", "healthy"},
        {"'recovery_action': 3", "'recovery_action': 0", "faulty hardware_xid:reset"},
        {"'recovery_action': 1", NULL, "faulty hardware_xid:reset+reset_required"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = rig_new(2);
        rig_xid(rig, 0, 95);
        rig_read(rig, 0, cases[i].before);
        reset_card(rig, 1);
        rig_stop_reading(rig, 0, CARD_PAUSED, CARD_FAILURE_NONE);
        rig_read(rig, 0, cases[i].after);
        assert_verdict(rig, 0, cases[i].verdict);
        rig_free(rig);
    }
}
END_TEST

START_TEST(a_reset_does_not_cure_what_may_have_come_after_it)
{
    struct rig *rig = rig_new(2);
    rig_stop_reading(rig, 0, CARD_PAUSED, CARD_FAILURE_NONE);
    rig_xid(rig, 0, 48);
    rig_read(rig, 0, after_reset);
    assert_verdict(rig, 0, "faulty hardware_xid:reset");

    rig_stop_reading(rig, 1, CARD_DOWN, CARD_FAILURE_NONE);
    rig->inputs.boot_id = "second boot";
    rig_wait(rig, 1);
    rig_xid(rig, 1, 119);
    rig_read(rig, 1, after_reset);
    assert_verdict(rig, 1, "faulty hardware_xid:reset");
    rig_free(rig);
}
END_TEST

START_TEST(our_old_readings_do_not_cure_a_fault_in_the_systems_history)
{
    struct rig *rig = rig_new(1);
    rig_xid(rig, 0, 48);
    const struct record *held = ledger_first(&rig->ledger, NULL, RECORD_FINDING);
    ledger_edit(&rig->ledger, held->holder, RECORD_FINDING, held->key)->borrowed = true;
    rig->inputs.boot_id = "second boot";
    reset_card(rig, 0);
    assert_verdict(rig, 0, "faulty hardware_xid:reset");
    rig_free(rig);
}
END_TEST

START_TEST(an_xid_and_its_effects_are_one_reason)
{
    static const struct {
        unsigned code;
        const char *readings;
        const char *verdict;
    } cases[] = {
        {48, "'ecc_errors_total': {'uncorrectable': 1}, 'row_remap_pending': 1",
         "faulty uncorrectable_ecc:reset+hardware_xid+remap_pending"},
        {95, "'row_remap_pending': 1", "faulty hardware_xid:reset+remap_pending"},
        {64, "'row_remap_failed': 1", "faulty remap_failed:replace+hardware_xid"},
        {119, "'recovery_action': 2", "faulty hardware_xid:reboot+reset_required"},
        {74, "'fabric_degraded': 1", "faulty hardware_xid:reset+fabric_degraded"},
        {74, "'row_remap_failed': 1", "faulty remap_failed:replace hardware_xid:reset"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = rig_new(1);
        rig_xid(rig, 0, cases[i].code);
        rig_read(rig, 0, cases[i].readings);
        assert_verdict(rig, 0, cases[i].verdict);
        rig_free(rig);
    }
}
END_TEST

START_TEST(a_line_of_the_kernels_log_counts_once_in_each_boot)
{
    struct gpu_event line = {.kind = GPU_EVENT_XID, .code = 48, .log_sequence = 700};
    struct rig *rig = rig_new(1);
    rig_report(rig, 0, line);
    rig_clear(rig, 0, false);
    rig_report(rig, 0, line);
    assert_verdict(rig, 0, "healthy");
    rig->inputs.boot_id = "second boot";
    line.log_sequence = 3;
    rig_wait(rig, 1);
    rig_report(rig, 0, line);
    assert_verdict(rig, 0, "faulty hardware_xid:reboot");
    rig_free(rig);
}
END_TEST

void add_event_rule_tests(TCase *tests)
{
    tcase_add_test(tests, each_xid_has_its_verdict_and_its_event);
    tcase_add_test(tests, the_driver_says_whether_a_program_alone_caused_a_timeout);
    tcase_add_loop_test(tests, an_event_raises_its_reason_until_a_restart_or_a_quiet_day, 0,
                        COUNT_OF(event_cases));
    tcase_add_test(tests, errors_that_are_days_apart_do_not_add_up);
    tcase_add_test(tests, a_fault_that_returns_after_its_remedy_asks_for_more);
    tcase_add_test(tests, a_loose_power_cable_never_condemns_the_card);
    tcase_add_test(tests, a_reset_shows_in_the_energy_or_the_recovery_action);
    tcase_add_test(tests, a_reset_does_not_cure_what_may_have_come_after_it);
    tcase_add_test(tests, our_old_readings_do_not_cure_a_fault_in_the_systems_history);
    tcase_add_test(tests, an_xid_and_its_effects_are_one_reason);
    tcase_add_test(tests, a_line_of_the_kernels_log_counts_once_in_each_boot);
}
