#include "suites.h"

#include "base/mem.h"
#include "bench/catalogue.h"
#include "health/baseline.h"
#include "health/ceiling.h"

#include <math.h>

static struct params parse(const char *body)
{
    struct request request;
    ck_assert(request_parse_text(&request, catalogue, body, strlen(body), &(struct error){0}));
    return request.params;
}

static const struct device whole_card = {.id = "card"};

static struct baseline *edit_baseline(struct ledger *ledger, const struct params *params)
{
    return baseline_edit(&(struct occasion){.ledger = ledger, .holder = "card"}, params,
                         &whole_card);
}

static double after(const char *workload, const double *values)
{
    struct ledger ledger = {0};
    struct params params;
    params_init(&params, catalogue_find(catalogue, workload));
    struct baseline *baseline = edit_baseline(&ledger, &params);
    for (; *values; values++)
        baseline_learn(baseline, params.workload, *values, 1);
    double value = baseline->value;
    ledger_free(&ledger);
    return value;
}

START_TEST(a_baseline_follows_neither_luck_nor_decline)
{
    ck_assert_double_eq(after("fp32", (double[]){100, 99, 98, 97, 96, 95, 90, 80, 0}), 100);
    ck_assert_double_eq(after("fp32", (double[]){100, 100, 150, 100, 150, 150, 0}), 100);
    ck_assert_double_eq(after("fp32", (double[]){100, 130, 120, 140, 50, 0}), 120);
    ck_assert_double_eq(after("mem_latency", (double[]){100, 70, 80, 60, 200, 0}), 80);
}
END_TEST

static bool share_a_key(const char *first, const char *second)
{
    struct ledger ledger = {0};
    struct params params[2] = {parse(first), parse(second)};
    edit_baseline(&ledger, &params[0]);
    bool is_shared = baseline_find(&ledger, "card", &params[1], &whole_card);
    ledger_free(&ledger);
    return is_shared;
}

START_TEST(a_key_has_the_request_but_no_seed)
{
#define PI(params) "{\"workload\": \"pi\", \"params\": {" params "}}"
    ck_assert(share_a_key(PI(""), PI("\"seed\": 4, \"method\": \"REDUCE\", \"n\": \"1e7\"")));
    ck_assert(share_a_key(PI("\"n\": 5, \"seconds\": 1"), PI("\"seconds\": 1, \"n\": 5")));
    ck_assert(!share_a_key(PI(""), PI("\"n\": 5")));
    ck_assert(!share_a_key(PI(""), PI("\"seconds\": 5")));
}
END_TEST

START_TEST(odd_baselines_make_room_and_default_ones_stay)
{
    struct ledger ledger = {0};
    struct params params = parse(PI(""));
    edit_baseline(&ledger, &params)->latest_ms = 0;
    for (int n = 1; n <= 1000; n++) {
        char body[96];
        snprintf(body, sizeof body, PI("\"n\": %d"), n);
        params = parse(body);
        edit_baseline(&ledger, &params)->latest_ms = n;
    }
    ledger_mark_stored(&ledger, ledger.changes);
    ck_assert_uint_eq(ledger.count, 256);
    struct params kept[] = {parse(PI("")), parse(PI("\"n\": 746"))};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        ck_assert(baseline_find(&ledger, "card", &kept[i], &whole_card));
    ledger_free(&ledger);
}
END_TEST

START_TEST(the_ceilings_of_an_h100_are_those_of_its_data_sheet)
{
    cJSON *properties = cJSON_Parse("{\"CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV\": 9,"
                                    "\"CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV\": 0,"
                                    "\"CL_DEVICE_MAX_COMPUTE_UNITS\": 132}");
    struct device device = {0};
    device_describe(&device, properties);
    cJSON_Delete(properties);
    struct reading seen = {0};
    for (enum bound_kind kind = BOUND_NONE; kind <= BOUND_LINK; kind++)
        ck_assert(isnan(ceiling_of(kind, &device, &seen)));
    reading_set(&seen, METRIC_CLOCK_MAX, "graphics", 1980e6);
    reading_set(&seen, METRIC_CLOCK_MAX, "memory", 2619e6);
    reading_set(&seen, METRIC_MEMORY_BUS_WIDTH, NULL, 640);
    reading_set(&seen, METRIC_PCIE_GENERATION, NULL, 5);
    reading_set(&seen, METRIC_PCIE_WIDTH, NULL, 16);
    ck_assert_double_eq_tol(ceiling_of(BOUND_FP32, &device, &seen), 66.9e12, 0.05e12);
    ck_assert_double_eq_tol(ceiling_of(BOUND_MEMORY, &device, &seen), 3352e9, 1e9);
    ck_assert_double_eq_tol(ceiling_of(BOUND_LINK, &device, &seen), 63e9, 0.1e9);
    reading_set(&seen, METRIC_PCIE_GENERATION, NULL, 2);
    ck_assert_double_eq(ceiling_of(BOUND_LINK, &device, &seen), 8e9);
    reading_free(&seen);
}
END_TEST

enum {
    KEYS = 6
};

static void put(struct ledger *ledger, const char *key, double value)
{
    if (value)
        ledger_edit(ledger, "card", RECORD_SCORE, key)->score.value = value;
    else
        ledger_erase(ledger, ledger_find(ledger, "card", RECORD_SCORE, key));
}

static double get(const struct ledger *ledger, const char *key)
{
    const struct record *record = ledger_find(ledger, "card", RECORD_SCORE, key);
    return record ? record->score.value : 0;
}

/* Edits go on while a batch is out, and batches fail. */
START_TEST(no_edit_is_lost_between_the_ledger_and_the_store)
{
    static const char *const keys[KEYS] = {"a", "b", "c", "d", "e", "f"};
    double expected[KEYS] = {0};
    double stored[KEYS] = {0};
    struct ledger ledger = {0};
    uint32_t seed = 11;
    for (int round = 0; round < 2000; round++) {
        struct ledger batch = ledger_copy_changes(&ledger);
        for (uint32_t edits = draw(&seed, 3); edits; edits--) {
            uint32_t at = draw(&seed, KEYS);
            put(&ledger, keys[at], expected[at] = draw(&seed, 4));
        }
        bool written = draw(&seed, 4);
        for (size_t i = 0; written && i < batch.count; i++)
            stored[batch.records[i]->key[0] - 'a'] = get(&batch, batch.records[i]->key);
        if (written)
            ledger_mark_stored(&ledger, batch.changes);
        ledger_free(&batch);
        /* What the store has, with what is still to be sent over it, is what is expected. */
        struct ledger unsent = ledger_copy_changes(&ledger);
        double outcome[KEYS];
        memcpy(outcome, stored, sizeof outcome);
        for (size_t i = 0; i < unsent.count; i++)
            outcome[unsent.records[i]->key[0] - 'a'] = get(&unsent, unsent.records[i]->key);
        ledger_free(&unsent);
        for (size_t i = 0; i < KEYS; i++)
            ck_assert(outcome[i] == expected[i] && get(&ledger, keys[i]) == expected[i]);
    }
    ledger_free(&ledger);
}
END_TEST

void add_health_tests(TCase *tests)
{
    tcase_add_test(tests, a_baseline_follows_neither_luck_nor_decline);
    tcase_add_test(tests, a_key_has_the_request_but_no_seed);
    tcase_add_test(tests, odd_baselines_make_room_and_default_ones_stay);
    tcase_add_test(tests, the_ceilings_of_an_h100_are_those_of_its_data_sheet);
    tcase_add_test(tests, no_edit_is_lost_between_the_ledger_and_the_store);
}
