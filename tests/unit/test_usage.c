#include "suites.h"

#include "base/mem.h"
#include "base/text.h"
#include "model/division.h"
#include "model/usage.h"

#include <math.h>

struct rig {
    struct usage usage;
    struct card *card;
    int64_t now_ms;
};

static struct rig rig_new(void)
{
    return (struct rig){.card = card_new(SOURCE_NVML, "nvml", "0000:01:00.0"), .now_ms = 1000};
}

static void rig_free(struct rig *rig)
{
    usage_free(&rig->usage);
    card_free(rig->card);
}

static struct card_report report_with(double utilization, double power_w, double counter_j)
{
    struct card_report report = {.state = CARD_UP, .processes.known = true};
    reading_set(&report.reading, METRIC_UTILIZATION, NULL, utilization);
    reading_set(&report.reading, METRIC_POWER, NULL, power_w);
    reading_set(&report.reading, METRIC_ENERGY, NULL, counter_j);
    return report;
}

static struct process *add_job(struct card_report *report, unsigned job, double utilization)
{
    struct process process = {.pid = (unsigned)report->processes.count + 1,
                              .mig_instance = NO_MIG_INSTANCE,
                              .memory_bytes = NAN,
                              .utilization = utilization};
    text_format(process.tenant.slurm_job, ID_SIZE, "%u", job);
    process_list_add(&report->processes, &process);
    return &report->processes.items[report->processes.count - 1];
}

/* Takes the report in a second after the last, and frees it. */
static void step(struct rig *rig, struct card_report report)
{
    rig->now_ms += 1000;
    division_apply(&report);
    usage_add(&rig->usage, rig->card, &report,
              (struct usage_time){
                  .now_ms = rig->now_ms, .wall_ms = rig->now_ms, .longest_step_ms = 4000});
    card_update(rig->card, &report, rig->now_ms, rig->now_ms, 60000);
    card_report_free(&report);
}

static void step_with_job(struct rig *rig, unsigned job, struct card_report report)
{
    add_job(&report, job, NAN);
    step(rig, report);
}

/* A figure of /usage, summed over one job or all. */
static double figure(const struct rig *rig, const char *job, const char *key)
{
    cJSON *page = cJSON_CreateObject();
    usage_add_json(&rig->usage, &(struct usage_filter){.slurm_job = job, .limit = MAX_ACCOUNTS},
                   page);
    double sum = 0;
    for (const cJSON *entry = json_member(page, "usage")->child; entry; entry = entry->next)
        sum += cJSON_IsBool(json_member(entry, key)) ? cJSON_IsTrue(json_member(entry, key))
                                                     : json_number(entry, key);
    cJSON_Delete(page);
    return sum;
}

/* The card draws 100 W, and 600 W from `start_s` for 8 s. Its power reads a tenth too low and is a
 * mean over a second. Its counter is read every 5 s, and when the job comes and goes. */
START_TEST(a_short_jobs_energy_is_right_wherever_it_falls_between_readings)
{
    double start_s = 3.05 + 0.5 * _i;
    struct rig rig = rig_new();
    double counter_j = 0;
    double last_j = -100;
    bool was_running = false;
    for (int second = 0; second < 24; second++) {
        double true_j = 100.0 * second + 500 * fmin(fmax(second - start_s, 0), 8);
        bool is_running = second > start_s && second < start_s + 8;
        if (second % 5 == 0 || is_running != was_running)
            counter_j = true_j;
        struct card_report report = report_with(is_running, 0.9 * (true_j - last_j), counter_j);
        if (is_running)
            add_job(&report, 7, 1);
        step(&rig, report);
        last_j = true_j;
        was_running = is_running;
    }
    ck_assert_double_eq_tol(figure(&rig, "7", "energy_joules"), 4800, 48);
    ck_assert_double_eq(figure(&rig, "7", "seconds"), 8);
    ck_assert_double_eq(figure(&rig, "7", "card_seconds"), 8);
    ck_assert_double_eq(figure(&rig, "7", "complete"), 1);
    rig_free(&rig);
}
END_TEST

START_TEST(the_tenants_of_a_card_that_is_never_vacant_pay_what_its_counter_says)
{
    uint32_t state = 1000 * (uint32_t)_i;
    struct rig rig = rig_new();
    double counter_j = 5e9;
    for (int second = 0; second <= 200; second++) {
        if (second && second % 5 == 0)
            counter_j += 500 + draw(&state, 3000);
        struct card_report report =
            report_with(draw(&state, 3) / 2.0, 70 + draw(&state, 600), counter_j);
        for (uint32_t count = 1 + draw(&state, 4); count; count--)
            add_job(&report, draw(&state, 9), draw(&state, 5) ? draw(&state, 4) / 4.0 : NAN);
        step(&rig, report);
    }
    ck_assert_double_eq_tol(figure(&rig, NULL, "energy_joules"), counter_j - 5e9, 0.01);
    ck_assert_double_le(figure(&rig, "3", "card_seconds"), 200);
    rig_free(&rig);
}
END_TEST

static const struct {
    double card_utilization;
    double utilizations[2];
    double memory_bytes[2];
    const char *profiles[2];
    enum division division;
    double first_share;
} divisions[] = {
    {0.9, {0.6, 0.2}, {1, 9}, {NULL}, DIVISION_UTILIZATION, 0.75},
    {0.9, {0.6, 0}, {1, 9}, {NULL}, DIVISION_UTILIZATION, 1},
    {0.9, {0.6, NAN}, {1, 9}, {NULL}, DIVISION_MEMORY, 0.1},
    {0.9, {0, 0}, {1, 3}, {NULL}, DIVISION_MEMORY, 0.25},
    {0, {0.5, 0}, {1, 3}, {NULL}, DIVISION_MEMORY, 0.25},
    {NAN, {NAN, NAN}, {1, NAN}, {NULL}, DIVISION_EQUAL, 0.5},
    {NAN, {NAN, NAN}, {9, 1}, {"1g.10gb", "4g.40gb"}, DIVISION_MIG_SIZE, 0.2},
};

START_TEST(a_card_is_divided_by_the_first_rule_that_has_its_figures)
{
    struct card_report report = report_with(divisions[_i].card_utilization, 100, NAN);
    for (int job = 0; job < 2; job++) {
        struct process *process = add_job(&report, (unsigned)job, divisions[_i].utilizations[job]);
        process->memory_bytes = divisions[_i].memory_bytes[job];
        if (divisions[_i].profiles[job]) {
            process->mig_instance = job;
            text_copy(mig_list_add(&report.mig_instances, job)->profile, LABEL_SIZE,
                      divisions[_i].profiles[job]);
        }
    }
    division_apply(&report);
    ck_assert_int_eq(report.tenancies.division, divisions[_i].division);
    ck_assert_double_eq_tol(report.tenancies.items[0].share, divisions[_i].first_share, 1e-9);
    ck_assert_double_eq_tol(report.tenancies.items[1].share, 1 - divisions[_i].first_share, 1e-9);
    card_report_free(&report);
}
END_TEST

START_TEST(idle_time_counts_only_what_was_measured)
{
    static const double utilizations[] = {0, 0, 0, 0.8, NAN, NAN};
    struct rig rig = rig_new();
    step(&rig, report_with(0, NAN, NAN));
    for (size_t i = 0; i < COUNT_OF(utilizations); i++)
        step_with_job(&rig, 1, report_with(utilizations[i], NAN, NAN));
    step_with_job(&rig, 2, report_with(NAN, NAN, NAN));
    ck_assert_double_eq(figure(&rig, "1", "card_seconds"), 6);
    ck_assert_double_eq(figure(&rig, "1", "idle_seconds"), 3);
    ck_assert_double_eq(figure(&rig, "1", "mean_utilization_ratio"), 0.2);
    ck_assert_double_nan(figure(&rig, "1", "energy_joules"));
    ck_assert_double_nan(figure(&rig, "2", "idle_seconds"));
    ck_assert_double_nan(figure(&rig, "2", "mean_utilization_ratio"));
    rig_free(&rig);
}
END_TEST

START_TEST(nobody_pays_for_a_gap_and_a_counter_that_restarts_costs_nothing)
{
    struct rig rig = rig_new();
    step(&rig, report_with(0, 100, 9000));
    step_with_job(&rig, 1, report_with(1, 100, 9100));
    step_with_job(&rig, 1, report_with(1, 100, 20));
    ck_assert_double_eq(figure(&rig, "1", "complete"), 1);
    rig.now_ms += 60000;
    step_with_job(&rig, 2, report_with(1, 100, 50000));
    step_with_job(&rig, 2, report_with(1, 100, 50100));
    ck_assert_double_eq(figure(&rig, "1", "energy_joules"), 150);
    ck_assert_double_eq(figure(&rig, "1", "active"), 0);
    ck_assert_double_eq(figure(&rig, "2", "energy_joules"), 100);
    ck_assert_double_eq(figure(&rig, NULL, "complete"), 0);
    rig_free(&rig);
}
END_TEST

START_TEST(the_oldest_accounts_go_and_a_long_job_stays)
{
    struct rig rig = rig_new();
    step(&rig, report_with(0, 100, NAN));
    for (unsigned job = 1; job < MAX_ACCOUNTS + 50; job++) {
        struct card_report report = report_with(1, 100, NAN);
        add_job(&report, 0, 0.5);
        step_with_job(&rig, job, report);
    }
    ck_assert_uint_eq(rig.usage.account_count, MAX_ACCOUNTS);
    ck_assert_uint_eq(rig.usage.dropped_count, 50);
    ck_assert_double_eq(figure(&rig, "0", "card_seconds"), MAX_ACCOUNTS + 48.5);
    ck_assert_double_eq(figure(&rig, "50", "card_seconds"), 0);
    ck_assert_double_eq(figure(&rig, "51", "card_seconds"), 1);
    rig_free(&rig);
}
END_TEST

void add_usage_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_short_jobs_energy_is_right_wherever_it_falls_between_readings, 0,
                        10);
    tcase_add_loop_test(tests, the_tenants_of_a_card_that_is_never_vacant_pay_what_its_counter_says,
                        0, 5);
    tcase_add_loop_test(tests, a_card_is_divided_by_the_first_rule_that_has_its_figures, 0,
                        COUNT_OF(divisions));
    tcase_add_test(tests, idle_time_counts_only_what_was_measured);
    tcase_add_test(tests, nobody_pays_for_a_gap_and_a_counter_that_restarts_costs_nothing);
    tcase_add_test(tests, the_oldest_accounts_go_and_a_long_job_stays);
}
