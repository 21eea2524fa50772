/* Layers in which each output depends on the inputs at its own position. Adding one takes a
 * function in kernels/elementwise.cl, a reference here, and a row. */
#include "bench/layers/layer.h"

#include "base/embed.h"

#include <math.h>

EMBED(elementwise_source, "kernels/elementwise.cl");

/* One position: the inputs, the layer's parameter, and a random number in [0, 1). */
struct point {
    double a, b, p, random;
};

/* The output, and its derivatives by a and by b. */
struct outcome {
    double y, by_a, by_b;
};

static double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

// clang-format off
static struct outcome relu(struct point x) { double s = x.a > 0 ? 1 : x.p; return (struct outcome){s * x.a, s}; }
static struct outcome sigmoid(struct point x) { return (struct outcome){logistic(x.a), logistic(x.a) * logistic(-x.a)}; }
static struct outcome hyperbolic(struct point x) { return (struct outcome){tanh(x.a), pow(cosh(x.a), -2)}; }
static struct outcome bnll(struct point x) { return (struct outcome){log1p(exp(x.a)), logistic(x.a)}; }
static struct outcome dropout(struct point x) { double s = (x.random >= x.p) / (1 - x.p); return (struct outcome){s * x.a, s}; }
static struct outcome threshold(struct point x) { return (struct outcome){x.a > x.p}; }
static struct outcome sum(struct point x) { return (struct outcome){x.a + x.b, 1, 1}; }
static struct outcome product(struct point x) { return (struct outcome){x.a * x.b, x.b, x.a}; }
static struct outcome maximum(struct point x) { return (struct outcome){fmax(x.a, x.b), x.a > x.b, x.a <= x.b}; }
static struct outcome axpy(struct point x) { return (struct outcome){x.p * x.a + x.b}; }
static struct outcome scale(struct point x) { return (struct outcome){x.p * x.a}; }
// clang-format on

struct operation {
    const char *name;
    struct outcome (*apply)(struct point);
    unsigned inputs;
    const char *parameter; /* or NULL */
    bool linear;           /* its backward pass does not read the inputs */
};

struct elementwise {
    struct layer layer;
    const struct operation *operation;
    struct array *inputs[3];
    float p;
    uint32_t key;
};

static struct expected expect(const struct plan *plan, uint64_t index, bool second)
{
    const struct elementwise *state = plan->state;
    struct point point = {
        array_value(state->inputs[0], index), array_value(state->inputs[1], index), state->p,
        (random_word(state->key, (uint32_t)index, (uint32_t)(index >> 32)) >> 8) * 0x1p-24};
    struct outcome outcome = state->operation->apply(point);
    double value = outcome.y;
    if (state->layer.backward)
        value = array_value(state->inputs[2], index) * (second ? outcome.by_b : outcome.by_a);
    return (struct expected){value, fabs(value) + 1};
}

static struct expected expect_first(const struct plan *plan, uint64_t index)
{
    return expect(plan, index, false);
}

static struct expected expect_second(const struct plan *plan, uint64_t index)
{
    return expect(plan, index, true);
}

static void prepare(struct plan *plan)
{
    const struct operation *operation = plan->workload->row;
    if (params_find(&plan->params, "operation"))
        operation += params_count(&plan->params, "operation");
    struct elementwise *state =
        (params_find(&plan->params, "shape") ? layer_start : layer_start_vector)(
            plan, sizeof *state, 2 * operation->inputs + 1);
    bool backward = state->layer.backward;
    uint64_t vectors = divide_up(state->layer.count, plan->width);
    uint64_t padded = vectors * plan->width;
    state->operation = operation;
    state->key = plan_key(plan);
    state->p = operation->parameter ? (float)params_number(&plan->params, operation->parameter) : 0;

    /* The last input is repeated in the places that are left, so a gradient is always third too. */
    unsigned inputs = operation->inputs + backward;
    struct array **row = state->inputs;
    for (unsigned i = 0; i < 3; i++)
        row[i] = i < inputs ? plan_input(plan, ELEMENT_F32, padded, -4, 8) : row[i - 1];
    unsigned outputs = backward ? operation->inputs : 1;
    struct array *out =
        plan_expect(plan_output(plan, ELEMENT_F32, padded), expect_first, LAYER_TOLERANCE, 16);
    struct array *second = outputs == 2 ? plan_expect(plan_output(plan, ELEMENT_F32, padded),
                                                      expect_second, LAYER_TOLERANCE, 16)
                                        : out;
    layer_moves(plan, (double)state->layer.count *
                          ((backward && operation->linear ? 1 : inputs) + outputs));
    plan->source = elementwise_source;
    plan_define(plan, "OPERATION=%s_%s -DOUTPUTS=%u", operation->name,
                backward ? "backward" : "forward", outputs);
    layer_add_step(plan, "elementwise", divide_up(vectors, (uint64_t)plan->group * plan->depth),
                   ARGS(ARRAY(row[0]), ARRAY(row[1]), ARRAY(row[2]), ARRAY(out), ARRAY(second),
                        INDEX(vectors), FLOAT(state->p), UINT(state->key), AGAIN));
}

static const struct variant variants[] = {{"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 1024},
                                          {"portable", .group = 256, .width = 4, .depth = 1},
                                          {0}};
static const struct param_spec slope = {
    "negative_slope", PARAM_REAL, "The slope below 0", -10, 10, "0"};
static const struct param_spec ratio = {"ratio", PARAM_REAL, "The share that is dropped",
                                        0,       0.99,       "0.5"};
static const struct param_spec level = {"threshold", PARAM_REAL, "Above it, the output is 1",
                                        -4,          4,          "0"};
static const struct param_spec alpha = {"alpha", PARAM_REAL, "The factor", -10, 10, "1.5"};
static const struct param_spec choice = {"operation", PARAM_CHOICE, "How two tensors are combined",
                                         .fallback = "sum",
                                         .choices = CHOICES("sum", "product", "max")};

// clang-format off
#define ELEMENTWISE(name, summary, list, ...)                                                      \
    {.info = {name, 1, summary, "B/s", .params = (list), .variants = variants},                    \
     .prepare = prepare, .row = (const struct operation[]){__VA_ARGS__}}

const struct workload relu_workload = ELEMENTWISE("relu", "Layer: max(x, 0), or a slope below 0",
    PARAMS(&layer_shape, &layer_pass, &slope), {"relu", relu, 1, "negative_slope"});
const struct workload sigmoid_workload = ELEMENTWISE("sigmoid", "Layer: 1 / (1 + exp(-x))",
    PARAMS(&layer_shape, &layer_pass), {"sigmoid", sigmoid, 1});
const struct workload tanh_workload = ELEMENTWISE("tanh", "Layer: tanh(x)",
    PARAMS(&layer_shape, &layer_pass), {"tanh", hyperbolic, 1});
const struct workload bnll_workload = ELEMENTWISE("bnll", "Layer: log(1 + exp(x))",
    PARAMS(&layer_shape, &layer_pass), {"bnll", bnll, 1});
const struct workload dropout_workload = ELEMENTWISE("dropout", "Layer: drops a random share, and scales up the rest",
    PARAMS(&layer_shape, &layer_pass, &ratio), {"dropout", dropout, 1, "ratio", .linear = true});
const struct workload threshold_workload = ELEMENTWISE("threshold", "Layer: 1 above a threshold, else 0",
    PARAMS(&layer_shape, &level), {"threshold", threshold, 1, "threshold"});
const struct workload eltwise_workload = ELEMENTWISE("eltwise", "Layer: the sum, product or maximum of two tensors",
    PARAMS(&layer_shape, &layer_pass, &choice),
    {"sum", sum, 2, .linear = true}, {"product", product, 2}, {"max", maximum, 2});
const struct workload axpy_workload = ELEMENTWISE("axpy", "alpha x + y, for vectors",
    PARAMS(&layer_length, &alpha), {"axpy", axpy, 2, "alpha"});
const struct workload scale_workload = ELEMENTWISE("scale", "alpha x, for a vector",
    PARAMS(&layer_length, &alpha), {"scale", scale, 1, "alpha"});
// clang-format on
