/* The rules that judge runs: wrong results, runs that break off, and speed. */
#include "suites.h"

#include "base/mem.h"
#include "base/text.h"
#include "bench/catalogue.h"
#include "health/baseline.h"
#include "health/run_rules.h"
#include "health/speed_rules.h"
#include "rig.h"

#include <math.h>

#define CHECK "'workload': 'check'"
#define FP32 "'workload': 'fp32'"
#define SCREEN "'workload': 'screen'"
#define TRANSFER "'workload': 'host_to_device'"

static const struct run_script sound = {0};
static const struct run_script half_speed = {.slowness = 2};

static const struct {
    const char *details;
    const char *verdict;
    const char *after_relapse;
} wrong_cases[] = {
    {NULL, "faulty wrong_result:inspect", "faulty wrong_result:replace"},
    {"'pattern': 'scattered'", "faulty wrong_result:inspect", "faulty wrong_result:replace"},
    {"'pattern': 'one_unit', 'defects': [{'compute_unit': 7}]", "faulty wrong_result:replace",
     "faulty wrong_result:replace"},
    {"'pattern': 'every_unit'", "faulty wrong_result:change_driver",
     "faulty wrong_result:change_driver"},
};

START_TEST(a_wrong_result_outlasts_all_but_the_operators_word)
{
    struct run_script wrong = {.status = RESULT_WRONG, .details = wrong_cases[_i].details};
    struct rig *rig = rig_new(1);
    rig_run(rig, 0, SCREEN, wrong);
    rig_run(rig, 0, CHECK, sound);
    rig->inputs.boot_id = "second boot";
    rig_read(rig, 0, "'energy_joules_total': 5");
    rig_wait(rig, 400 * (int64_t)DAY_MS);
    baselines_reset(&rig->inputs, (struct baseline_filter){0}, NULL);
    assert_verdict(rig, 0, wrong_cases[_i].verdict);
    ck_assert_uint_eq(rig_clear(rig, 0, false), 1);
    assert_verdict(rig, 0, "healthy");
    rig_run(rig, 0, SCREEN, wrong);
    assert_verdict(rig, 0, wrong_cases[_i].after_relapse);
    rig_free(rig);
}
END_TEST

START_TEST(a_diagnosis_tells_the_card_from_the_compiler)
{
    static const char first[] = "{\"wrong_values\": 1, \"first_wrong\": {\"index\": 4}}";
    static const char other[] = "{\"wrong_values\": 1, \"first_wrong\": {\"index\": 5}}";
    static const struct {
        const char *workload;
        const char *replay; /* its details; NULL if it was right */
        enum result_status screen;
        const char *pattern;
        enum cause_kind cause;
        enum action action;
    } cases[] = {
        {"gemm", first, RESULT_OK, "", CAUSE_COMPILER, ACTION_CHANGE_DRIVER},
        {"gemm", other, RESULT_OK, "", CAUSE_UNCLEAR},
        {"gemm", NULL, RESULT_OK, "", CAUSE_UNCLEAR},
        {"mem_copy", first, RESULT_OK, "", CAUSE_UNCLEAR},
        {"gemm", first, RESULT_WRONG, "one_unit", CAUSE_COMPUTE_UNIT, ACTION_REPLACE},
        {"gemm", NULL, RESULT_WRONG, "every_unit", CAUSE_COMPILER, ACTION_CHANGE_DRIVER},
        {"gemm", first, RESULT_DEVICE_BUSY, "", CAUSE_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run runs[2] = {
            {.params.workload = catalogue_find(catalogue, cases[i].workload),
             .result = {.status = cases[i].replay ? RESULT_WRONG : RESULT_OK,
                        .details = cJSON_Parse(cases[i].replay)}},
            {.result = {.status = cases[i].screen, .details = cJSON_CreateObject()}}};
        json_add_text(runs[1].result.details, "pattern", cases[i].pattern);
        struct job job = {.runs = runs, .wrong_details = cJSON_Parse(first)};
        struct judgement judgement = run_rule_judge_diagnosis(&job);
        ck_assert_int_eq(judgement.evidence.cause.kind, cases[i].cause);
        ck_assert_int_eq(judgement.action, cases[i].action);
        cJSON_Delete(job.wrong_details);
        result_free(&runs[0].result);
        result_free(&runs[1].result);
    }
}
END_TEST

static const struct {
    const char *request;
    enum result_status status;
    enum blame blame;
    bool counts;
} failure_cases[] = {
    {CHECK, RESULT_CRASHED, BLAME_DRIVER, true},
    {CHECK, RESULT_TIMED_OUT, BLAME_DEVICE, true},
    {CHECK, RESULT_DRIVER_ERROR, BLAME_DRIVER, true},
    {"'workload': 'memtest'", RESULT_CRASHED, BLAME_DRIVER, true},
    {"'workload': 'burn'", RESULT_TIMED_OUT, BLAME_DEVICE, true},
    {CHECK, RESULT_CRASHED, BLAME_HOST},
    {CHECK, RESULT_TIMED_OUT, BLAME_HOST},
    {"'workload': 'burn'", RESULT_CRASHED, BLAME_HOST},
    {CHECK, RESULT_DEVICE_BUSY},
    {CHECK, RESULT_OUT_OF_MEMORY},
    {CHECK, RESULT_INTERRUPTED},
    {CHECK, RESULT_BUILD_FAILED},
};

START_TEST(breaking_off_twice_running_is_a_fault_unless_the_host_is_to_blame)
{
    const char *request = failure_cases[_i].request;
    struct run_script broken = {.status = failure_cases[_i].status,
                                .blame = failure_cases[_i].blame};
    struct rig *rig = rig_new(1);
    rig_run(rig, 0, request, broken);
    rig_run(rig, 0, request, sound);
    rig_run(rig, 0, request, broken);
    assert_verdict(rig, 0, "healthy");
    rig_run(rig, 0, request, broken);
    rig_run(rig, 0, request, (struct run_script){.status = RESULT_DEVICE_BUSY});
    rig_run(rig, 0, strcmp(request, CHECK) == 0 ? FP32 : CHECK, sound);
    assert_verdict(rig, 0, failure_cases[_i].counts ? "faulty check_failed:reset" : "healthy");
    rig_run(rig, 0, request, sound);
    assert_verdict(rig, 0, "healthy");
    rig_run(rig, 0, request, broken);
    rig_run(rig, 0, request, broken);
    assert_verdict(rig, 0, failure_cases[_i].counts ? "faulty check_failed:reboot" : "healthy");
    rig_free(rig);
}
END_TEST

START_TEST(a_slow_compute_unit_holds_until_a_screen_finds_none)
{
    struct run_script slow = {.details = "'slow_units': [{'compute_unit': 9, 'ratio': 0.5}]"};
    struct rig *rig = rig_new(1);
    rig_run(rig, 0, SCREEN ", 'force': true", slow);
    assert_verdict(rig, 0, "healthy");
    rig_run(rig, 0, SCREEN, slow);
    rig_run(rig, 0, FP32, sound);
    assert_verdict(rig, 0, "degraded slow_compute_unit:inspect");
    assert_contains(rig_reason(rig, 0, "message"), "number 9");
    rig_run(rig, 0, SCREEN, (struct run_script){.details = "'slow_units': []"});
    assert_verdict(rig, 0, "healthy");
    rig_free(rig);
}
END_TEST

START_TEST(the_tolerance_widens_with_the_noise_of_a_figure)
{
    static const struct {
        const char *workload;
        struct figure figure; /* against 100 */
        enum outcome outcome;
    } cases[] = {
        {"fp32", {.value = 91, .pass_s = 1e-3}, OUTCOME_CLEAR},
        {"fp32", {.value = 89, .pass_s = 1e-3}, OUTCOME_RAISE},
        {"fp32", {.value = 74, .pass_s = 1e-3, .by_host_timer = true}, OUTCOME_CLEAR},
        {"fp32", {.value = 72, .pass_s = 1e-3, .by_host_timer = true}, OUTCOME_RAISE},
        {"fp32", {.value = 74, .pass_s = 150e-6}, OUTCOME_CLEAR},
        {"fp32", {.value = 54, .pass_s = 1e-3, .on_cpu = true}, OUTCOME_CLEAR},
        {"fp32", {.value = 52, .pass_s = 1e-3, .on_cpu = true}, OUTCOME_RAISE},
        {"mem_copy", {.value = 20, .pass_s = 75e-6}, OUTCOME_CANNOT_TELL},
        {"mem_copy", {.value = 1, .pass_s = 1500e-6}, OUTCOME_CANNOT_TELL},
        {"mem_copy", {.value = NAN, .pass_s = 1e-3}, OUTCOME_CANNOT_TELL},
        {"mem_latency", {.value = 50, .pass_s = 1e-3}, OUTCOME_CLEAR},
        {"mem_latency", {.value = 112, .pass_s = 1e-3}, OUTCOME_RAISE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct figure figure = cases[i].figure;
        figure.workload = catalogue_find(catalogue, cases[i].workload);
        ck_assert_msg(speed_rule_judge(&figure, 100, 0.1).outcome == cases[i].outcome, "row %zu",
                      i);
    }
}
END_TEST

#define AT_CLOCK(flag, clock)                                                                      \
    "'throttled': {'" flag "': 1}, 'clock_hertz': {'graphics': " #clock "}"

static const struct {
    const char *request;
    struct run_script script;
    const char *alone; /* with no history */
    const char *after_sound_run;
    const char *message;
} slow_cases[] = {
    {FP32,
     {1.3},
     "healthy",
     "degraded below_baseline:inspect",
     "76% of its baseline: the readings"},
    {FP32,
     {2},
     "degraded below_ceiling:inspect",
     "degraded below_baseline:inspect+below_ceiling",
     "show no cause"},
    {FP32,
     {1.3, .readings = AT_CLOCK("thermal", 1.5e9)},
     "degraded throttled:inspect",
     "degraded throttled:inspect+below_baseline",
     "held the clock at 1,500 of 2,000 MHz"},
    {FP32,
     {2.5, .readings = AT_CLOCK("power_cap", 0.8e9)},
     "healthy",
     "degraded below_baseline:inspect",
     "the power cap held the clock at 800"},
    {FP32,
     {15, .readings = AT_CLOCK("power_cap", 135e6)},
     "degraded power_cap_stuck:reboot+below_ceiling",
     "degraded power_cap_stuck:reboot+below_baseline+below_ceiling",
     "135 of 2,000 MHz"},
    {FP32,
     {1.3, .readings = AT_CLOCK("application_clocks", 1.5e9)},
     "healthy",
     "degraded below_baseline:inspect",
     "a clock setting"},
    {TRANSFER,
     {4, .readings = "'pcie_width_lanes': 4"},
     "degraded link_narrowed:inspect",
     "degraded link_narrowed:inspect+below_baseline",
     "x4 of x16"},
    {TRANSFER,
     {16, .readings = "'pcie_generation': 1"},
     "degraded link_slow:inspect",
     "degraded link_slow:inspect+below_baseline",
     "Gen1 of Gen5"},
    {TRANSFER, {4, .crowded = true}, "healthy", "healthy", ""},
    {FP32, {126, .starved = true}, "healthy", "healthy", ""},
    {FP32 ", 'force': true", {2}, "healthy", "healthy", ""},
};

START_TEST(slowness_is_told_with_its_cause_and_ends_with_a_run_at_speed)
{
    struct rig *rig = rig_new(1);
    rig->cards[0].listing.fp32_lanes = 128;
    rig_run(rig, 0, slow_cases[_i].request, slow_cases[_i].script);
    assert_verdict(rig, 0, slow_cases[_i].alone);
    for (int i = 0; i < 3; i++)
        rig_run(rig, 0, slow_cases[_i].request, sound);
    assert_verdict(rig, 0, "healthy");
    rig_run(rig, 0, slow_cases[_i].request, slow_cases[_i].script);
    assert_verdict(rig, 0, slow_cases[_i].after_sound_run);
    assert_contains(rig_reason(rig, 0, "message"), slow_cases[_i].message);
    rig_free(rig);
}
END_TEST

START_TEST(a_starved_figure_is_shown_but_sets_no_baseline)
{
    struct rig *rig = rig_new(1);
    ck_assert_int_eq(rig_run(rig, 0, FP32, (struct run_script){100, .starved = true}),
                     SPEED_NOT_JUDGED);
    ck_assert_double_eq(ledger_first(&rig->ledger, NULL, RECORD_SCORE)->score.value, 5e9);
    ck_assert(!ledger_first(&rig->ledger, NULL, RECORD_BASELINE));
    rig_free(rig);
}
END_TEST

START_TEST(slowness_holds_when_the_reading_behind_its_ceiling_goes)
{
    struct run_script slow = {.slowness = 4};
    struct rig *rig = rig_new(1);
    rig_run(rig, 0, TRANSFER, slow);
    slow.readings = "'pcie_generation': null";
    rig_run(rig, 0, TRANSFER, slow);
    assert_verdict(rig, 0, "degraded below_ceiling:inspect");
    slow.slowness = 1;
    rig_run(rig, 0, TRANSFER, slow);
    assert_verdict(rig, 0, "healthy");
    rig_free(rig);
}
END_TEST

START_TEST(like_cards_are_compared_only_under_like_conditions)
{
    struct rig *rig = rig_new(3);
    rig_run(rig, 0, FP32, half_speed);
    rig_run(rig, 1, FP32, half_speed);
    for (int i = 0; i < 3; i++)
        text_copy(rig->cards[i].listing.driver_version, NAME_SIZE, "2.0");
    rig_run(rig, 0, FP32, sound);
    rig_read(rig, 2, "'power_limit_watts': 350");
    rig_run(rig, 2, FP32, half_speed);
    assert_verdict(rig, MACHINE, "healthy");
    ck_assert_int_eq(rig_run(rig, 1, FP32, half_speed), SPEED_SLOW);
    assert_verdict(rig, 1, "degraded below_siblings:inspect");
    assert_verdict(rig, 0, "healthy");
    rig_free(rig);
}
END_TEST

START_TEST(a_repaired_card_loses_all_its_old_slowness_with_one_check)
{
    static const char suite[] = "'workload': 'acceptance', 'params': {'seconds': 0}";
    struct rig *rig = rig_new(2);
    rig_run(rig, 1, suite, sound);
    rig_run(rig, 1, CHECK, sound);
    rig_run(rig, 0, suite, half_speed);
    assert_verdict(rig, 0, "degraded below_siblings:inspect");
    ck_assert_str_eq(rig_events(rig), "raised below_siblings");
    rig_run(rig, 0, FP32, sound);
    rig_run(rig, 0, CHECK, half_speed);
    assert_contains(rig_verdict(rig, 0), "degraded");
    rig_run(rig, 0, CHECK, sound);
    assert_verdict(rig, 0, "healthy");
    rig_run(rig, 1, suite, sound);
    assert_verdict(rig, 0, "healthy");
    rig_free(rig);
}
END_TEST

START_TEST(another_cards_run_does_not_bring_back_what_was_cleared)
{
    struct rig *rig = rig_new(2);
    rig_run(rig, 0, FP32, half_speed);
    rig_run(rig, 1, FP32, sound);
    ck_assert_uint_eq(rig_clear(rig, 0, false), 1);
    rig_run(rig, 1, FP32, sound);
    assert_verdict(rig, 0, "healthy");
    rig_run(rig, 0, FP32, half_speed);
    assert_verdict(rig, 0, "degraded below_siblings:inspect");
    rig_free(rig);
}
END_TEST

START_TEST(a_machine_of_slow_cards_is_shown_up_by_a_good_ones_figures)
{
    struct rig *good = rig_new(3);
    for (int i = 0; i < 3; i++)
        rig_run(good, i, FP32, (struct run_script){.slowness = i ? 1 : 0.5});
    cJSON *page = baselines_to_json(&good->inputs, catalogue, (struct baseline_filter){0});
    rig_free(good);

    struct run_script slow = {.slowness = 1.25};
    struct rig *rig = rig_new(4);
    rig->reference.page = page;
    text_copy(rig->cards[2].listing.name, NAME_SIZE, "Model B");
    rig->cards[3].listing.compute_units = 0.5;
    for (int i = 0; i < 4; i++) {
        rig_run(rig, i, FP32, slow);
        assert_verdict(rig, i, i < 2 ? "degraded below_reference:inspect" : "healthy");
    }
    assert_contains(rig_reason(rig, 0, "message"), "fp32 is at 80% of the reference");
    ck_assert_int_eq(rig_run(rig, 0, FP32 ", 'params': {'seconds': 9}", slow), SPEED_NOT_JUDGED);
    rig_run(rig, 0, FP32, (struct run_script){.slowness = 1.1});
    assert_verdict(rig, 0, "healthy");
    reference_free(&rig->reference);
    rig_run(rig, 1, FP32, slow);
    assert_contains(rig_verdict(rig, 1), "below_reference");
    rig_free(rig);
}
END_TEST

static void set_partition_mode(struct rig *rig, const char *mode, double compute_units)
{
    text_copy(rig->cards[0].card->partition_mode, LABEL_SIZE, mode);
    rig->cards[0].listing.compute_units = compute_units;
    rig_rebuild(rig);
}

START_TEST(each_partition_has_its_own_baseline)
{
    struct rig *rig = rig_new(1);
    rig_run(rig, 0, FP32, sound);
    set_partition_mode(rig, "mig", 60);
    rig_run(rig, 0, FP32, half_speed);
    set_partition_mode(rig, "mig", 16);
    rig_run(rig, 0, FP32, (struct run_script){.slowness = 7});
    assert_verdict(rig, 0, "healthy");
    rig_run(rig, 0, FP32, (struct run_script){.slowness = 14});
    assert_contains(rig_reason(rig, 0, "hint"), "`clvitals bench fp32 --device pci-0000-01-00-0`");

    set_partition_mode(rig, "", 1);
    ck_assert_int_eq(rig_run(rig, 0, FP32, sound), SPEED_NORMAL);
    ck_assert(!strstr(rig_reason(rig, 0, "hint"), "bench"));
    assert_contains(rig->text, "`clvitals clear --device pci-0000-01-00-0`");
    rig_free(rig);
}
END_TEST

void add_run_rule_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_wrong_result_outlasts_all_but_the_operators_word, 0,
                        COUNT_OF(wrong_cases));
    tcase_add_test(tests, a_diagnosis_tells_the_card_from_the_compiler);
    tcase_add_loop_test(tests, breaking_off_twice_running_is_a_fault_unless_the_host_is_to_blame, 0,
                        COUNT_OF(failure_cases));
    tcase_add_test(tests, a_slow_compute_unit_holds_until_a_screen_finds_none);
    tcase_add_test(tests, the_tolerance_widens_with_the_noise_of_a_figure);
    tcase_add_loop_test(tests, slowness_is_told_with_its_cause_and_ends_with_a_run_at_speed, 0,
                        COUNT_OF(slow_cases));
    tcase_add_test(tests, a_starved_figure_is_shown_but_sets_no_baseline);
    tcase_add_test(tests, slowness_holds_when_the_reading_behind_its_ceiling_goes);
    tcase_add_test(tests, like_cards_are_compared_only_under_like_conditions);
    tcase_add_test(tests, a_repaired_card_loses_all_its_old_slowness_with_one_check);
    tcase_add_test(tests, another_cards_run_does_not_bring_back_what_was_cleared);
    tcase_add_test(tests, a_machine_of_slow_cards_is_shown_up_by_a_good_ones_figures);
    tcase_add_test(tests, each_partition_has_its_own_baseline);
}
