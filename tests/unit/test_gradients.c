/* Each backward reference against finite differences of the forward one. The linker routes the
 * references' reads of their inputs through here, so that one input can be nudged. */
#include "suites.h"

#include "base/mem.h"
#include "bench/catalogue.h"
#include "bench/workload.h"

#include <math.h>

static struct {
    uint32_t key;
    uint64_t index;
    double by;
} nudge;

double __real_array_value(const struct array *array, uint64_t index);
double __wrap_array_value(const struct array *array, uint64_t index)
{
    return __real_array_value(array, index) +
           (array->key == nudge.key && index == nudge.index ? nudge.by : 0);
}

static const char *const cases[][2] = {
    {"relu", "\"negative_slope\": 0.25"},
    {"prelu"},
    {"sigmoid"},
    {"tanh"},
    {"dropout"},
    {"bnll"},
    {"eltwise"},
    {"eltwise", "\"operation\": \"product\""},
    {"eltwise", "\"operation\": \"max\""},
    {"pooling"},
    {"pooling", "\"pad\": 1, \"stride\": 1"},
    {"pooling", "\"method\": \"average\", \"pad\": 1"},
    {"lrn"},
    {"lrn", "\"size\": 3, \"beta\": 1.5"},
    {"softmax"},
    {"softmax_loss"},
    {"contrastive_loss"},
    {"contrastive_loss", "\"margin\": 3"},
    {"mvn"},
    {"mvn", "\"normalize_variance\": false"},
    {"mvn", "\"across_channels\": true"},
};

static struct plan prepared(const char *name, const char *params, const char *pass)
{
    static const struct traits traits = {.compute_units = 1};
    const struct workload *workload = (const struct workload *)catalogue_find(catalogue, name);
    struct plan plan = {workload,   .traits = &traits, .variant = workload->info.variants,
                        .group = 4, .width = 1,        .depth = 1};
    char text[256];
    snprintf(text, sizeof text, "{\"shape\": \"2x6x4x5\", \"seed\": 3, \"pass\": \"%s\"%s%s}", pass,
             params ? ", " : "", params ? params : "");
    cJSON *object = cJSON_Parse(text);
    struct error error;
    params_init(&plan.params, &workload->info);
    ck_assert(object && params_parse(&plan.params, object, &error));
    cJSON_Delete(object);
    workload->prepare(&plan);
    return plan;
}

/* The forward pass's output, weighted by the gradient that the backward pass starts from. */
static double objective(const char *const *test, const struct array *weights, double by)
{
    struct plan plan = prepared(test[0], test[1], "forward");
    const struct array *out = plan.arrays;
    while (!out->reference)
        out = out->next;
    double sum = 0;
    nudge.by = by;
    for (uint64_t i = 0; i < out->count; i++)
        sum += out->reference(&plan, i).value * array_value(weights, i % weights->count);
    nudge.by = 0;
    plan_free(&plan);
    return sum;
}

START_TEST(a_backward_reference_is_the_gradient_of_the_forward_one)
{
    const double step = 1e-7;
    struct plan plan = prepared(cases[_i][0], cases[_i][1], "backward");
    const struct array *weights = plan.arrays;
    while (!weights->next->is_output)
        weights = weights->next;
    double largest = 0;
    const struct array *input = plan.arrays;
    for (const struct array *out = weights->next; out && out->reference; out = out->next) {
        for (uint64_t i = 0; i < input->count; i++) {
            double gradient = 0; /* one that is left in parts is their sum */
            for (uint64_t part = i; part < out->count; part += input->count)
                gradient += out->reference(&plan, part).value;
            nudge.key = input->key;
            nudge.index = i;
            double slope =
                (objective(cases[_i], weights, step) - objective(cases[_i], weights, -step)) /
                (2 * step);
            /* Caffe's guard against a distance of 0 moves the contrastive gradient by 1e-4. */
            ck_assert_msg(fabs(slope - gradient) <= 1e-6 + 3e-4 * fabs(slope),
                          "%s, input %d: %g for %g", cases[_i][0], (int)i, gradient, slope);
            largest = fmax(largest, fabs(gradient));
        }
        input = input->next;
    }
    ck_assert_double_gt(largest, 1e-3);
    plan_free(&plan);
}
END_TEST

void add_gradient_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_backward_reference_is_the_gradient_of_the_forward_one, 0,
                        COUNT_OF(cases));
}
