#include "suites.h"

#include "bench/catalogue.h"
#include "model/queue.h"

static const struct device first = {.id = "first"};
static const struct device second = {.id = "second"};

static struct job *new_job(const char *body)
{
    struct request request;
    struct error error;
    ck_assert_msg(request_parse_text(&request, catalogue, body, strlen(body), &error), "%s",
                  error.message);
    return job_new(&request, catalogue, (const struct device *[]){&first, &second, NULL}, 1000);
}

static void end_with(struct run *run, enum result_status status)
{
    struct result result;
    result_init(&result, status, NULL);
    job_start_run(run, 2000);
    job_measure_run(run, &result, 3000);
    job_end_run(run, 3000);
}

START_TEST(a_job_is_done_only_with_one_ok_and_nothing_worse_than_unsupported)
{
    for (enum result_status a = 0; a < RESULT_STATUS_COUNT; a++) {
        for (enum result_status b = 0; b < RESULT_STATUS_COUNT; b++) {
            struct job *job = new_job("{\"workload\": \"pi\"}");
            end_with(&job->runs[0], a);
            ck_assert_int_eq(job->state, JOB_RUNNING);
            end_with(&job->runs[1], b);
            bool done = (a == RESULT_OK && b <= RESULT_UNSUPPORTED) ||
                        (b == RESULT_OK && a == RESULT_UNSUPPORTED);
            ck_assert_int_eq(job->state, done ? JOB_DONE : JOB_FAILED);
            ck_assert(done == !job->error.code);
            job_free(job);
        }
    }
}
END_TEST

START_TEST(every_suite_expands_and_every_default_parses)
{
    for (catalogue_entry *entry = catalogue; *entry; entry++) {
        char body[128];
        snprintf(body, sizeof body, "{\"workload\": \"%s\", \"params\": {\"seed\": 9}}",
                 (*entry)->name);
        struct job *job = new_job(body);
        ck_assert_uint_ge(job->run_count, 2);
        for (const struct run *run = job->runs; run < job->runs + job->run_count; run++) {
            ck_assert(!run->params.workload->members && params_count(&run->params, "seed") == 9);
            const struct param_spec *spec = NULL;
            for (size_t i = 0; (spec = workload_param(run->params.workload, i)); i++)
                ck_assert_msg(!spec->fallback || run->params.values[i].known, "%s", spec->name);
        }
        job_free(job);
    }
}
END_TEST

static void take_a_random_step(struct queue *queue, struct job *job, uint32_t *seed)
{
    double progress = job_progress(job);
    if (draw(seed, 8))
        end_with(&job->runs[job->ended_count], draw(seed, 3));
    else
        job_cut_off(job, JOB_CANCELLED, "test", 3000);
    ck_assert(job_progress(job) >= progress && job_progress(job) <= 1);
    ck_assert(job_has_ended(job) == (job->ended_count == job->run_count));
    if (!job_has_ended(job))
        return;
    enum job_state state = job->state;
    job_cut_off(job, JOB_FAILED, "too late", 4000);
    ck_assert(job->state == state && job->finished_ms == 3000);
    queue_remove(queue, job);
    job_free(job);
}

START_TEST(the_queue_keeps_order_and_its_bound_whatever_happens)
{
    struct queue queue = {.capacity = 3};
    uint32_t seed = 7;
    uint32_t pushed = 0;
    for (int round = 0; round < 2000 || queue.first; round++) {
        if (round < 2000 && draw(&seed, 3) == 0 && !queue_is_full(&queue)) {
            struct job *job = new_job("{\"workload\": \"pi\"}");
            job->seed = ++pushed;
            queue_push(&queue, job);
        } else if (queue.first) {
            take_a_random_step(
                &queue, queue.first->next && draw(&seed, 2) ? queue.first->next : queue.first,
                &seed);
        }
        ck_assert_uint_le(queue_length(&queue), 3);
        for (const struct job *job = queue.first; job && job->next; job = job->next)
            ck_assert_uint_lt(job->seed, job->next->seed);
    }
    ck_assert_uint_gt(pushed, 100);
}
END_TEST

START_TEST(an_ok_result_without_figures_is_not_believed)
{
    cJSON *sent =
        cJSON_Parse("{\"status\": \"ok\", \"value\": 1e999, \"seconds\": {\"median\": 1}}");
    struct result result;
    result_from_json(&result, sent);
    ck_assert_int_eq(result.status, RESULT_DRIVER_ERROR);
    result_free(&result);
    cJSON_Delete(sent);
}
END_TEST

void add_job_tests(TCase *tests)
{
    tcase_add_test(tests, a_job_is_done_only_with_one_ok_and_nothing_worse_than_unsupported);
    tcase_add_test(tests, every_suite_expands_and_every_default_parses);
    tcase_add_test(tests, the_queue_keeps_order_and_its_bound_whatever_happens);
    tcase_add_test(tests, an_ok_result_without_figures_is_not_believed);
}
