/* The rules that judge a card's readings. */
#include "suites.h"

#include "base/mem.h"
#include "health/rate_rules.h"
#include "rig.h"

#define LOADED "'utilization_ratio': 0.9,"
#define IN_GUEST "'guest': 1," LOADED
#define CAPPED_AT(clock) "'throttled': {'power_cap': 1}, 'clock_hertz': {'graphics': " #clock "}"

enum {
    STEADY_MS = 6000
};

static const struct state_case {
    const char *readings;
    const char *verdict;
    const char *message;
    const char *cure; /* the readings that end it, where a sound card's lack the metric */
} state_cases[] = {
    {"'recovery_action': 1", "faulty reset_required:reset", "asks for a reset",
     "'recovery_action': 0"},
    {"'recovery_action': 2", "faulty reset_required:reboot", "a restart of the machine",
     "'recovery_action': 0"},
    {"'recovery_action': 3", "degraded reset_advised:reset", "traffic between the cards",
     "'recovery_action': 0"},
    {"'recovery_action': 4", "degraded reset_advised:reset", "once its work has ended",
     "'recovery_action': 0"},
    {"'recovery_action': 9", "degraded reset_advised:reset", "asks for a reset",
     "'recovery_action': 0"},
    {"'ecc_errors_total': {'uncorrectable': 7}", "faulty uncorrectable_ecc:reset",
     "7 uncorrectable memory errors", "'ecc_errors_total': {'uncorrectable': 0}"},
    {"'ecc_errors_total': {'deferred': 1}", "faulty uncorrectable_ecc:reset",
     "1 uncorrectable memory error since", "'ecc_errors_total': {'deferred': 0}"},
    {"'row_remap_failed': 1", "faulty remap_failed:replace", "could not be remapped",
     "'row_remap_failed': 0"},
    {"'retired_pages_total': {'correctable': 60, 'uncorrectable': 3}",
     "faulty memory_worn_out:replace", "63 pages",
     "'retired_pages_total': {'correctable': 60, 'uncorrectable': 2}"},
    {"'remapped_rows_total': {'uncorrectable': 512}", "faulty memory_worn_out:replace", "512 rows",
     "'remapped_rows_total': {'uncorrectable': 511, 'correctable': 600}"},
    {"'sram_threshold_exceeded': 1", "faulty memory_worn_out:replace", "SRAM",
     "'sram_threshold_exceeded': 0"},
    {"'memory_unrepairable': 1", "faulty memory_worn_out:replace", "cannot be repaired",
     "'memory_unrepairable': 0"},
    {"'bad_pages': {'unreservable': 2}", "faulty memory_worn_out:replace", "2 bad pages",
     "'bad_pages': {'unreservable': 0, 'retired': 9}"},
    {"'row_remap_pending': 1", "degraded remap_pending:reset", "until the next reset",
     "'row_remap_pending': 0"},
    {"'page_retirement_pending': 1", "degraded remap_pending:reset", "until the next reset",
     "'page_retirement_pending': 0"},
    {"'repair_pending': {'channel': 0, 'tpc': 1}", "degraded remap_pending:reset",
     "until the next reset", "'repair_pending': {'channel': 0, 'tpc': 0}"},
    {"'bad_pages': {'pending': 1}", "degraded remap_pending:reset", "until the next reset",
     "'bad_pages': {'pending': 0, 'retired': 1}"},
    {"'spare_row_banks': {'none': 1}", "degraded spare_rows_low:watch", "in 1 bank of",
     "'spare_row_banks': {'none': 0, 'low': 4}"},
    {"'inforom_corrupt': 1", "degraded inforom_corrupt:inspect", "InfoROM", "'inforom_corrupt': 0"},
    {"'fabric_failed': 1", "faulty fabric_failed:reset", "fabric", "'fabric_failed': 0"},
    {"'fabric_degraded': 1", "degraded fabric_degraded:inspect", "bandwidth",
     "'fabric_degraded': 0"},
    {"'throttled': {'hw_thermal': 1}", "degraded throttled:inspect", "thermal throttling"},
    {"'throttled': {'thermal': 1}", "degraded throttled:inspect", "thermal throttling"},
    {"'throttled': {'hw_power_brake': 1}", "degraded throttled:inspect", "the power brake"},
    {"'throttled': {'hw_slowdown': 1}, 'clock_hertz': {'graphics': 1e9}",
     "degraded throttled:inspect", "a hardware slowdown", "'throttled': {'hw_slowdown': 1}"},
    {"'throttled': null, 'temperature_celsius': {'gpu': 90}", "degraded throttled:inspect",
     "thermal throttling", "'throttled': null, 'temperature_celsius': {'gpu': 89}"},
    {LOADED CAPPED_AT(210e6), "degraded power_cap_stuck:reboot", "210 of 2,000 MHz",
     LOADED CAPPED_AT(700e6) ", 'power_limit_watts': 70"},
    {CAPPED_AT(210e6) ", 'power_watts': 588, 'power_limit_watts': 35",
     "degraded power_cap_stuck:reboot", "with a limit of 35 W"},
    {LOADED "'pcie_width_lanes': 4", "degraded link_narrowed:inspect", "x4 of x16"},
    {LOADED "'pcie_generation': 1", "degraded link_slow:inspect", "Gen1 of Gen5"},
    {IN_GUEST "'pcie_generation': 1", "degraded link_slow:inspect", "Gen1 of Gen5"},

    /* One cause gives one reason. */
    {"'row_remap_failed': 1, 'ecc_errors_total': {'uncorrectable': 1}, 'recovery_action': 1",
     "faulty remap_failed:replace+uncorrectable_ecc+reset_required", "could not be remapped",
     "'row_remap_failed': 0, 'ecc_errors_total': {'uncorrectable': 0}, 'recovery_action': 0"},
    {"'row_remap_pending': 1, 'recovery_action': 4", "degraded remap_pending:reset+reset_advised",
     "until the next reset", "'row_remap_pending': 0, 'recovery_action': 0"},
    {"'fabric_failed': 1, 'fabric_degraded': 1", "faulty fabric_failed:reset+fabric_degraded",
     "fabric", "'fabric_failed': 0, 'fabric_degraded': 0"},
    {LOADED "'pcie_width_lanes': 1, 'pcie_generation': 1",
     "degraded link_narrowed:inspect+link_slow", "x1 of x16"},
    /* Two causes give two, the graver first. */
    {"'throttled': {'thermal': 1}, 'fabric_failed': 1",
     "faulty fabric_failed:reset throttled:inspect", "fabric", "'fabric_failed': 0"},
};

static void hold_steady(struct rig *rig, int card, const char *readings)
{
    rig_read(rig, card, readings);
    rig_wait(rig, STEADY_MS);
}

START_TEST(a_reading_raises_its_reason_and_only_a_reading_ends_it)
{
    const struct state_case *row = &state_cases[_i];
    struct rig *rig = rig_new(2);
    hold_steady(rig, 0, row->readings);
    assert_verdict(rig, 0, row->verdict);
    assert_verdict(rig, 1, "healthy");
    assert_contains(rig_reason(rig, 0, "message"), row->message);

    enum card_state states[] = {CARD_DOWN, CARD_PAUSED, CARD_ASLEEP, CARD_UP};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        rig_stop_reading(rig, 0, states[i], CARD_FAILURE_NONE);
        rig_wait(rig, DAY_MS);
        assert_verdict(rig, 0, row->verdict);
    }
    hold_steady(rig, 0, row->cure);
    assert_verdict(rig, 0, "healthy");
    rig_free(rig);
}
END_TEST

/* So that a rule cannot be added without its row. */
START_TEST(each_rule_on_a_level_has_a_case)
{
    for (const struct card_rule *rule = card_rules; rule->judge; rule++) {
        bool has_case = rule->limit == 0;
        for (size_t i = 0; i < COUNT_OF(state_cases); i++)
            has_case |= strstr(state_cases[i].readings, metric_table[rule->metric].name) &&
                        strstr(state_cases[i].readings, rule->label ? rule->label : "");
        ck_assert_msg(has_case, "%s", metric_table[rule->metric].name);
    }
}
END_TEST

static const char *const sound_cases[] = {
    "'pcie_width_lanes': 4, 'pcie_generation': 1", /* idle */
    CAPPED_AT(210e6),                              /* likewise */
    LOADED CAPPED_AT(585e6) ", 'clock_max_hertz': {'graphics': 1590e6}, 'power_limit_watts': 70",
    LOADED "'throttled': {'application_clocks': 1}, 'clock_hertz': {'graphics': 210e6}",
    IN_GUEST "'pcie_width_lanes': 8, 'pcie_generation': 3",
    LOADED "'pcie_width_lanes': 1, 'pcie_generation': 1, 'pcie_generation_max': 1",
    LOADED "'pcie_width_lanes': 0, 'pcie_generation': null",
    "'nvlink_up': {'0': 0, '1': 0}",
    "'fabric_ready': 0",
    "'ecc_errors_total': {'correctable': 1e6}, 'ecc_lifetime_errors_total': {'uncorrectable': 9}",
    "'pcie_replays_total': 1e6, 'pcie_errors_total': {'fatal': 3}",
    "'temperature_limit_celsius': {'gpu': 0}",
};

START_TEST(what_is_usual_on_a_sound_card_raises_nothing)
{
    struct rig *rig = rig_new(0);
    rig_read(rig, 0, sound_cases[_i]);
    rig_place(rig, 0, 1);
    rig_rebuild(rig);
    rig_wait(rig, DAY_MS);
    assert_verdict(rig, 0, "healthy");
    ck_assert_str_eq(rig_events(rig), "card_added");
    rig_free(rig);
}
END_TEST

START_TEST(a_card_that_gives_no_readings_is_never_healthy)
{
    static const char *const verdicts[] = {
        [CARD_FAILURE_NONE] = "unknown",
        [CARD_FAILURE_LOST] = "faulty card_lost:reboot",
        [CARD_FAILURE_RESET_REQUIRED] = "faulty reset_required:reset",
        [CARD_FAILURE_UNREADABLE] = "faulty card_unreadable:reset"};
    static const char *const relapses[] = {
        [CARD_FAILURE_NONE] = "unknown",
        [CARD_FAILURE_LOST] = "faulty card_lost:inspect",
        [CARD_FAILURE_RESET_REQUIRED] = "faulty reset_required:reboot",
        [CARD_FAILURE_UNREADABLE] = "faulty card_unreadable:reboot"};
    struct rig *rig = rig_new(1);
    rig_run(rig, 0, "'workload': 'check'", (struct run_script){0});
    rig_stop_reading(rig, 0, CARD_DOWN, (enum card_failure)_i);
    assert_verdict(rig, 0, verdicts[_i]);
    rig_stop_reading(rig, 0, CARD_PAUSED, CARD_FAILURE_NONE);
    assert_verdict(rig, 0, verdicts[_i]);
    rig_read(rig, 0, NULL);
    assert_verdict(rig, 0, "healthy");
    rig_stop_reading(rig, 0, CARD_DOWN, (enum card_failure)_i);
    assert_verdict(rig, 0, relapses[_i]);
    rig_free(rig);
}
END_TEST

START_TEST(a_link_has_a_moment_to_wake_under_load)
{
    struct rig *rig = rig_new(1);
    rig_read(rig, 0, LOADED "'pcie_generation': 1");
    rig_wait(rig, STEADY_MS - 1);
    assert_verdict(rig, 0, "healthy");
    rig_read(rig, 0, "'pcie_generation': 1");
    struct run_script slow_link = {.readings = "'pcie_generation': 1"};
    rig_run(rig, 0, "'workload': 'fp32'", slow_link);
    assert_verdict(rig, 0, "healthy");
    rig_run(rig, 0, "'workload': 'host_to_device'", slow_link);
    rig_wait(rig, DAY_MS);
    assert_verdict(rig, 0, "degraded link_slow:inspect");
    rig_free(rig);
}
END_TEST

START_TEST(in_a_guest_a_link_is_judged_by_its_cards_past_and_by_like_cards)
{
    struct rig *rig = rig_new(1);
    rig_read(rig, 0, IN_GUEST "'pcie_width_lanes': 8");
    assert_verdict(rig, 0, "degraded link_narrowed:inspect");
    /* A cloud machine that is started again may have another host. */
    rig_place(rig, 0, 0);
    rig_read(rig, 1, IN_GUEST "'pcie_width_lanes': 8");
    rig_place(rig, 1, 1);
    rig_rebuild(rig);
    assert_verdict(rig, 1, "healthy");
    rig_read(rig, 2, IN_GUEST "'pcie_width_lanes': 4");
    rig_place(rig, 2, 2);
    rig_rebuild(rig);
    assert_contains(rig_reason(rig, 2, "message"), "x4 of x8");
    rig_free(rig);
}
END_TEST

START_TEST(accepting_a_link_accepts_nothing_else)
{
    struct rig *rig = rig_new(1);
    hold_steady(rig, 0, LOADED "'pcie_width_lanes': 8, 'pcie_generation': 3");
    rig_xid(rig, 0, 48);
    rig_read(rig, 0, "'pcie_width_lanes': 2, 'pcie_generation': 1");
    ck_assert_uint_eq(rig_clear(rig, 0, true), 2);
    hold_steady(rig, 0, LOADED "'pcie_width_lanes': 8, 'pcie_generation': 3");
    assert_verdict(rig, 0, "faulty hardware_xid:reset");
    rig_clear(rig, 0, false);
    hold_steady(rig, 0, LOADED "'pcie_width_lanes': 4, 'pcie_generation': 3");
    assert_contains(rig_reason(rig, 0, "message"), "x4 of x8");
    rig_free(rig);
}
END_TEST

#define NVLINKS(a, b, c, d) "'nvlink_up': {'0': " #a ", '1': " #b ", '2': " #c ", '3': " #d "}"

START_TEST(nvlinks_are_judged_by_the_cards_past_and_by_like_cards)
{
    struct rig *rig = rig_new(3);
    rig_read(rig, 0, NVLINKS(1, 1, 1, 1));
    rig_read(rig, 1, NVLINKS(1, 0, 1, 0));
    rig_read(rig, 2, NVLINKS(0, 0, 0, 0));
    assert_verdict(rig, 1, "faulty nvlink_down:reset");
    assert_contains(rig_reason(rig, 1, "message"), "2 of its NVLinks are up, where 4");
    assert_verdict(rig, 2, "healthy");
    ck_assert_uint_eq(rig_clear(rig, 1, true), 1);
    assert_verdict(rig, 1, "healthy");

    rig_read(rig, 0, NVLINKS(0, 0, 0, 0) ", 'fabric_ready': 0");
    assert_verdict(rig, 0, "healthy");
    rig_read(rig, 0, NVLINKS(0, 0, 0, 0));
    assert_verdict(rig, 0, "faulty nvlink_down:reset");
    rig_read(rig, 0, NVLINKS(1, 1, 1, 1));
    assert_verdict(rig, 0, "healthy");
    rig_read(rig, 0, NVLINKS(1, 1, 1, 0));
    assert_verdict(rig, 0, "faulty nvlink_down:inspect");
    rig_free(rig);
}
END_TEST

/* In the order of rate_rules. */
static const struct {
    const char *format;
    int limit;
    const char *verdict;
} rate_cases[] = {
    {"'ecc_errors_total': {'correctable': %d}", 1000, "degraded corrected_errors:watch"},
    {"'pcie_replays_total': %d", 310, "degraded link_errors:inspect"},
    {"'pcie_errors_total': {'correctable': %d}", 310, "degraded link_errors:inspect"},
    {"'pcie_errors_total': {'nonfatal': %d}", 10, "degraded link_errors:inspect"},
    {"'pcie_errors_total': {'fatal': %d}", 1, "degraded link_errors:inspect"},
    {"'nvlink_crc_errors_total': {'0': 5, '1': %d}", 60000, "degraded nvlink_errors:inspect"},
    {"'nvlink_replays_total': {'0': %d}", 1, "degraded nvlink_errors:inspect"},
    {"'nvlink_recoveries_total': {'0': %d}", 1, "degraded nvlink_errors:inspect"},
    {"'nvlink_errors_total': {'0': %d}", 1, "degraded nvlink_errors:inspect"},
};

static const char *count_after(struct rig *rig, int rule, int64_t duration_ms, int total)
{
    char readings[128];
    snprintf(readings, sizeof readings, rate_cases[rule].format, total);
    rig->inputs.wall_ms += duration_ms;
    rig_read(rig, 0, readings);
    return rig_verdict(rig, 0);
}

START_TEST(a_counter_is_judged_by_how_fast_it_rises)
{
    ck_assert(!rate_rules[COUNT_OF(rate_cases)].topic);
    int limit = rate_cases[_i].limit;
    const char *unwell = rate_cases[_i].verdict;
    struct rig *rig = rig_new(1);
    int total = 100 * limit;
    ck_assert_str_eq(count_after(rig, _i, 0, total), "healthy");
    ck_assert_str_eq(count_after(rig, _i, RATE_WINDOW_MS, total += limit - 1), "healthy");
    ck_assert_str_eq(count_after(rig, _i, DAY_MS, total += 100 * limit), "healthy");
    ck_assert_str_eq(count_after(rig, _i, MINUTE_MS, total += limit), unwell);
    ck_assert_str_eq(count_after(rig, _i, RATE_WINDOW_MS, total), unwell);
    rig_read(rig, 0, NULL);
    rig_wait(rig, DAY_MS);
    assert_verdict(rig, 0, unwell);
    ck_assert_str_eq(count_after(rig, _i, 0, 0), unwell); /* it has started again */
    ck_assert_str_eq(count_after(rig, _i, RATE_WINDOW_MS, limit - 1), "healthy");
    rig_free(rig);
}
END_TEST

START_TEST(a_flapping_reason_is_folded_into_a_few_events)
{
    struct rig *rig = rig_new(1);
    for (int i = 0; i < 1000; i++) {
        rig_read(rig, 0, "'throttled': {'thermal': 1}");
        rig_read(rig, 0, NULL);
    }
    ck_assert_str_eq(rig_events(rig),
                     "raised throttled, cleared throttled, raised throttled, cleared throttled, "
                     "raised throttled x998, cleared throttled x998");
    rig_wait(rig, DAY_MS);
    rig_read(rig, 0, "'throttled': {'thermal': 1}");
    ck_assert_str_eq(rig_events(rig), "raised throttled");
    rig_free(rig);
}
END_TEST

START_TEST(clearing_a_state_is_no_remedy_but_a_reset_is)
{
    static const char errors[] = "'ecc_errors_total': {'uncorrectable': 1}";
    struct rig *rig = rig_new(1);
    rig_read(rig, 0, errors);
    rig_clear(rig, 0, false);
    assert_verdict(rig, 0, "faulty uncorrectable_ecc:reset");
    rig_read(rig, 0, "'ecc_errors_total': {'uncorrectable': 0}");
    rig_read(rig, 0, errors);
    assert_verdict(rig, 0, "faulty uncorrectable_ecc:replace");
    rig_free(rig);
}
END_TEST

void add_card_rule_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_reading_raises_its_reason_and_only_a_reading_ends_it, 0,
                        COUNT_OF(state_cases));
    tcase_add_test(tests, each_rule_on_a_level_has_a_case);
    tcase_add_loop_test(tests, what_is_usual_on_a_sound_card_raises_nothing, 0,
                        COUNT_OF(sound_cases));
    tcase_add_loop_test(tests, a_card_that_gives_no_readings_is_never_healthy, 0,
                        CARD_FAILURE_UNREADABLE + 1);
    tcase_add_test(tests, a_link_has_a_moment_to_wake_under_load);
    tcase_add_test(tests, in_a_guest_a_link_is_judged_by_its_cards_past_and_by_like_cards);
    tcase_add_test(tests, accepting_a_link_accepts_nothing_else);
    tcase_add_test(tests, nvlinks_are_judged_by_the_cards_past_and_by_like_cards);
    tcase_add_loop_test(tests, a_counter_is_judged_by_how_fast_it_rises, 0, COUNT_OF(rate_cases));
    tcase_add_test(tests, a_flapping_reason_is_folded_into_a_few_events);
    tcase_add_test(tests, clearing_a_state_is_no_remedy_but_a_reset_is);
}
