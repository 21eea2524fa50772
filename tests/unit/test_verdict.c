/* Cards that come, move and go, and the machine's verdict. */
#include "suites.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"
#include "rig.h"

#define FP32 "'workload': 'fp32'"

static const struct run_script wrong = {.status = RESULT_WRONG};

/* The bus of each card, or 0. */
static void arrange(struct rig *rig, int first, int second, int third)
{
    rig_place(rig, 0, first);
    rig_place(rig, 1, second);
    rig_place(rig, 2, third);
    rig_rebuild(rig);
}

START_TEST(a_fault_follows_its_card_and_a_narrow_link_stays_with_its_slot)
{
    struct rig *rig = rig_new(2);
    rig_read(rig, 0, "'pcie_width_lanes': 4");
    rig_read(rig, 1, "'pcie_width_lanes': 4");
    rig_run(rig, 0, FP32,
            (struct run_script){.status = RESULT_WRONG, .readings = "'pcie_width_lanes': 4"});
    rig_events(rig);
    arrange(rig, 2, 1, 0);
    assert_verdict(rig, 0, "faulty wrong_result:inspect");
    assert_verdict(rig, 1, "degraded link_narrowed:inspect");
    ck_assert_str_eq(rig_events(rig), "card_moved, card_moved");
    rig_free(rig);
}
END_TEST

START_TEST(a_fault_is_there_when_its_card_returns)
{
    struct rig *rig = rig_new(1);
    rig_run(rig, 0, FP32, wrong);
    arrange(rig, 0, 0, 0);
    assert_verdict(rig, 0, "faulty wrong_result:inspect card_lost:inspect");
    ck_assert(!strstr(rig_reason(rig, 0, "hint"), "bench"));
    if (_i)
        rig_clear(rig, 0, false);
    arrange(rig, 0, 1, 0);
    assert_verdict(rig, 0, "absent");
    assert_verdict(rig, MACHINE, "healthy");
    rig_wait(rig, 400 * (int64_t)DAY_MS);
    arrange(rig, 2, 1, 0);
    assert_verdict(rig, 0, "faulty wrong_result:inspect");
    rig_free(rig);
}
END_TEST

START_TEST(another_vendors_card_starts_clean_though_it_has_no_id)
{
    struct rig *rig = rig_new(1);
    rig_xid(rig, 0, 48);
    rig_read(rig, 0, "'utilization_ratio': 1, 'pcie_width_lanes': 4");
    rig->cards[1].card->serial[0] = '\0';
    text_copy(rig->cards[1].card->own.vendor, NAME_SIZE, "AMD");
    text_copy(rig->cards[1].listing.name, NAME_SIZE, "Model B");
    rig_read(rig, 1, "'pcie_width_lanes': 4");
    arrange(rig, 0, 1, 0);
    assert_verdict(rig, MACHINE, "healthy");
    rig_free(rig);
}
END_TEST

START_TEST(cards_that_move_up_do_not_hide_the_one_that_has_gone)
{
    struct rig *rig = rig_new(3);
    arrange(rig, 0, 1, 2);
    assert_verdict(rig, 0, "faulty card_lost:inspect");
    assert_contains(rig_reason(rig, 0, "hint"), "--device pci-0000-03-00-0");
    assert_verdict(rig, 1, "healthy");
    rig_place(rig, 3, 3);
    rig_rebuild(rig);
    assert_verdict(rig, MACHINE, "healthy");
    rig_free(rig);
}
END_TEST

static const struct {
    enum slot_state slot;
    const char *driver_trouble;
    bool is_confined;
    const char *card;
    const char *machine; /* whose other card is degraded */
} absence_cases[] = {
    {SLOT_EMPTY, NULL, false, "faulty card_lost:inspect", "faulty"},
    {SLOT_OCCUPIED, NULL, false, "faulty card_lost:inspect", "faulty"},
    {SLOT_OCCUPIED, "its driver has crashed", false, "unknown", "unknown"},
    {SLOT_PASSED_THROUGH, NULL, false, "absent", "degraded"},
    {SLOT_EMPTY, NULL, true, "absent", "degraded"},
};

START_TEST(a_card_is_lost_unless_something_hides_it)
{
    struct rig *rig = rig_new(2);
    rig_read(rig, 1, "'row_remap_pending': 1");
    rig_vacant_slots = absence_cases[_i].slot;
    rig->inputs.driver_trouble = absence_cases[_i].driver_trouble;
    rig->inputs.confined = absence_cases[_i].is_confined;
    arrange(rig, 0, 2, 0);
    assert_verdict(rig, 0, absence_cases[_i].card);
    assert_verdict(rig, MACHINE, absence_cases[_i].machine);
    arrange(rig, 1, 2, 0);
    assert_verdict(rig, 0, "healthy");
    rig_free(rig);
}
END_TEST

START_TEST(a_lost_card_can_be_given_up_only_once_its_slot_is_empty)
{
    struct rig *rig = rig_new(2);
    rig_vacant_slots = SLOT_OCCUPIED;
    rig_xid(rig, 0, 79);
    rig_stop_reading(rig, 0, CARD_DOWN, CARD_FAILURE_LOST);
    assert_verdict(rig, 0, "faulty card_lost:reboot+hardware_xid");
    rig_clear(rig, 0, false);
    assert_verdict(rig, 0, "faulty card_lost:reboot");
    rig_vacant_slots = SLOT_EMPTY;
    rig_clear(rig, 0, false);
    rig_rebuild(rig);
    assert_verdict(rig, MACHINE, "healthy");
    rig_stop_reading(rig, 0, CARD_PAUSED, CARD_FAILURE_NONE);
    rig_rebuild(rig);
    assert_verdict(rig, 0, "absent");
    rig_read(rig, 0, NULL);
    rig_rebuild(rig);
    assert_verdict(rig, 0, "healthy");
    rig_free(rig);
}
END_TEST

START_TEST(with_no_readings_a_verified_run_speaks_for_a_day)
{
    struct rig *rig = rig_new(1);
    rig_run(rig, 0, FP32, (struct run_script){0});
    arrange(rig, 0, 0, 0);
    rig->cards[0].has_no_sensors = true;
    arrange(rig, 1, 0, 0);
    assert_verdict(rig, 0, "faulty card_lost:inspect");
    rig_run(rig, 0, FP32, (struct run_script){0});
    rig_wait(rig, DAY_MS - MINUTE_MS);
    assert_verdict(rig, 0, "healthy");
    rig_wait(rig, MINUTE_MS);
    assert_verdict(rig, MACHINE, "unknown");
    rig_free(rig);
}
END_TEST

START_TEST(the_machine_counts_its_cards)
{
    struct rig *rig = rig_new(2);
    rig->inputs.expected_gpus = 3;
    rig_wait(rig, 1);
    assert_verdict(rig, MACHINE, "faulty missing_gpus:inspect");
    rig->inputs.unopened_count = 1;
    rig_wait(rig, 1);
    assert_verdict(rig, MACHINE, "faulty card_lost:reboot missing_gpus:inspect");
    rig->inputs.unopened_count = 0;
    rig->inputs.driver_trouble = "NVML has failed";
    arrange(rig, 1, 2, 3);
    assert_verdict(rig, MACHINE, "faulty card_lost:reboot");
    rig->inputs.driver_trouble = NULL;
    rig_wait(rig, 1);
    assert_verdict(rig, MACHINE, "healthy");
    rig_free(rig);
}
END_TEST

START_TEST(a_history_that_fails_or_a_pause_leaves_no_health_and_hides_no_fault)
{
    struct rig *rig = rig_new(1);
    const char **troubles[] = {&rig->inputs.unreadable, &rig->inputs.unwritable,
                               &rig->inputs.pause};
    static const char *const verdicts[] = {"unknown history_unreadable:inspect",
                                           "unknown history_unwritable:inspect",
                                           "unknown paused:none"};
    *troubles[_i] = "it is so";
    assert_verdict(rig, MACHINE, verdicts[_i]);
    rig_xid(rig, 0, 48);
    assert_contains(rig_verdict(rig, MACHINE), "faulty");
    rig_free(rig);
}
END_TEST

START_TEST(no_effect_is_graver_than_its_cause)
{
    static const double xids[] = {48, 74, 79};
    for (enum reason first = 0; first < REASON_COUNT; first++) {
        ck_assert(first == 0 || reason_table[first].status <= reason_table[first - 1].status);
        for (enum reason second = 0; second < REASON_COUNT; second++) {
            for (size_t i = 0; i < COUNT_OF(xids); i++) {
                struct finding cause = {.reason = first, .evidence.value = xids[i]};
                struct finding effect = {.reason = second, .evidence.value = xids[i]};
                ck_assert(!reason_explains(&cause, &effect) ||
                          reason_table[second].status <= reason_table[first].status);
            }
        }
    }
}
END_TEST

START_TEST(the_manual_has_each_reason_with_its_actions)
{
    static char manual[1 << 16];
    ck_assert(file_read(NULL, "docs/reasons.md", manual, sizeof manual));
    for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
        struct buffer start = {0};
        struct buffer actions = {0};
        buffer_printf(&start, "\n| `%s` |", reason_codes[reason]);
        const enum action *steps = reason_table[reason].steps;
        for (size_t i = 0; i == 0 || (i < MAX_STEPS && steps[i]); i++)
            buffer_printf(&actions, "%s `%s`", i ? "," : "|", action_names[steps[i]]);
        const char *row = strstr(manual, start.data);
        ck_assert_msg(row && memmem(row, strcspn(row + 1, "\n"), actions.data, actions.length),
                      "%s", reason_codes[reason]);
        buffer_free(&start);
        buffer_free(&actions);
    }
}
END_TEST

void add_verdict_tests(TCase *tests)
{
    tcase_add_test(tests, a_fault_follows_its_card_and_a_narrow_link_stays_with_its_slot);
    tcase_add_loop_test(tests, a_fault_is_there_when_its_card_returns, 0, 2);
    tcase_add_test(tests, another_vendors_card_starts_clean_though_it_has_no_id);
    tcase_add_test(tests, cards_that_move_up_do_not_hide_the_one_that_has_gone);
    tcase_add_loop_test(tests, a_card_is_lost_unless_something_hides_it, 0,
                        COUNT_OF(absence_cases));
    tcase_add_test(tests, a_lost_card_can_be_given_up_only_once_its_slot_is_empty);
    tcase_add_test(tests, with_no_readings_a_verified_run_speaks_for_a_day);
    tcase_add_test(tests, the_machine_counts_its_cards);
    tcase_add_loop_test(tests, a_history_that_fails_or_a_pause_leaves_no_health_and_hides_no_fault,
                        0, 3);
    tcase_add_test(tests, the_manual_has_each_reason_with_its_actions);
    tcase_add_test(tests, no_effect_is_graver_than_its_cause);
}
