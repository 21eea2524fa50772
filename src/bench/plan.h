/* What a workload asks the harness for: arrays, and kernel steps over them. The harness checks that
 * they fit before it allocates anything, fills and poisons the arrays, and releases it all. */
#pragma once

#include "base/buffer.h"
#include "kernels/random.h"
#include "model/params.h"
#include "ocl/compute.h"

#include <assert.h>

enum {
    MAX_ARGS = 24,
    MAX_HEADERS = 8,
};

enum element {
    ELEMENT_U32,
    ELEMENT_F16,
    ELEMENT_F32,
    ELEMENT_F64,
};

/* The error of a value is its distance from `value`, over `scale`. For a sum, the scale is the sum
 * of the terms' sizes, since that is what rounding errors grow with. */
struct expected {
    double value;
    double scale;
};

struct plan;
typedef struct expected plan_reference(const struct plan *plan, uint64_t index);

enum place {
    PLACE_BUFFER,
    PLACE_IMAGE,    /* of four words a pixel; a set-up step fills it */
    PLACE_PINNED,   /* the host's memory, locked by the driver */
    PLACE_PAGEABLE, /* the host's ordinary memory */
};

struct array {
    enum element element;
    uint64_t count;
    enum place place;
    uint64_t image_width;
    bool is_output; /* poisoned before it is timed */
    enum fill fill;
    uint32_t key;
    float low;
    float range;

    plan_reference *reference; /* from plan_expect() */
    double tolerance;
    uint64_t cost;
    uint64_t stretch_cost; /* further reads for the first of some neighbouring values; or 0 */
    struct array *twin;    /* from plan_compute_again() */

    compute_memory memory;
    uint32_t *host; /* in place of memory */
    struct step *filling;
    struct search *search; /* search.h; or NULL */
    struct array *next;
};

struct arg {
    enum {
        ARG_END,
        ARG_ARRAY,
        ARG_INDEX,
        ARG_UINT,
        ARG_FLOAT,
        ARG_DOUBLE,
        ARG_AGAIN,  /* the kernel's `uint again`; see plan_compute_again() */
        ARG_PARITY, /* a uint that is 0 and 1 by turns, from one run of any such step to the next */
    } kind;
    const struct array *array;
    uint64_t whole;
    double real;
};
#define ARRAY(value) ((struct arg){ARG_ARRAY, .array = (value)})
#define INDEX(value) ((struct arg){ARG_INDEX, .whole = (value)})
#define UINT(value) ((struct arg){ARG_UINT, .whole = (value)})
#define FLOAT(value) ((struct arg){ARG_FLOAT, .real = (value)})
#define DOUBLE(value) ((struct arg){ARG_DOUBLE, .real = (value)})
#define AGAIN ((struct arg){ARG_AGAIN})
#define PARITY ((struct arg){ARG_PARITY})
#define ARGS(...) ((const struct arg[]){__VA_ARGS__, {ARG_END}})

enum phase {
    PHASE_SETUP, /* once, after the inputs are filled */
    PHASE_TIMED,
    PHASE_VERIFY,  /* before verify() */
    PHASE_AGAIN,   /* from plan_compute_again() */
    PHASE_SUPPORT, /* the harness's own, which fill arrays */
    PHASE_SEARCH,  /* and those that search them */
};

/* A kernel over a range of work-groups. Running it again must give the same outcome. */
struct step {
    enum phase phase;
    const char *name;
    uint64_t groups;
    struct arg args[MAX_ARGS];
    compute_kernel kernel;
    uint64_t slice; /* groups in one launch; 0 until it has run */
    struct step *next;
};

/* Called often while a run goes on, with its progress from 0 to 1 and whether the device is now
 * under the measured load. False cancels the run. */
typedef bool plan_heartbeat(void *context, double progress, bool loaded);

/* Called with the figure of each round that has been verified. `stage` is a burn's, or "". */
typedef void plan_figure_listener(void *context, const char *stage, double value, const char *unit);

/* The wrong values of a run, and the first that was found. */
struct mismatches {
    uint64_t count;
    uint64_t index;
    double expected;
    double got;
};

struct plan {
    /* Given to the workload. */
    const struct workload *workload;
    struct compute *compute;
    const struct traits *traits;
    struct params params;
    const struct variant *variant;
    unsigned group; /* the variant's, or a lower power of two that the device allows */
    unsigned width;
    unsigned depth;
    uint64_t free_bytes;
    unsigned shrink; /* how often default sizes have been halved after running out of memory */

    /* Set by the workload. */
    const char *source;
    double work;              /* in one pass, in the unit's terms */
    const char *extra_source; /* comes before it; or NULL */
    bool may_shrink;          /* a size came from plan_default_bytes() */
    void *state;              /* from plan_state() */
    cJSON *details;
    bool one_pass; /* a pass is the whole job, with no warm-up and no repeat for statistics */
    bool compare_with_copy; /* the work is bytes, to be shown as a share of mem_copy */
    bool exceeds_power_cap; /* it draws more than a card allows for long */

    /* The harness's. */
    unsigned group_limit;
    struct buffer options;
    const char *headers[MAX_HEADERS];
    size_t header_count;
    struct array *arrays;
    struct step *steps;
    struct host_block *host_blocks;
    uint32_t keys_drawn;
    uint32_t parity;
    double build_s;
    double max_error;
    double tolerance;
    double checked;    /* values that the host has compared */
    double recomputed; /* those that were the same when computed again */
    struct mismatches wrong;
    double progress;
    bool loaded;
    bool is_warm;    /* from a run that has only just ended */
    double rested_s; /* when the power cap will have forgotten the run before this one */
    plan_heartbeat *heartbeat;
    plan_figure_listener *on_figure; /* has the same context; may be NULL */
    void *heartbeat_context;
};

/* Records why the run cannot go on; see compute_fail(). RESULT_UNSUPPORTED from prepare() moves on
 * to the next variant. */
#define plan_fail(plan, ...) compute_fail((plan)->compute, __VA_ARGS__)
bool plan_ok(const struct plan *plan);

/* Reports that the run is alive, and takes note of a cancellation. Returns plan_ok(). */
bool plan_beat(struct plan *plan);

/* Zeroed memory that lasts as long as the plan. */
void *plan_keep(struct plan *plan, size_t bytes);

/* Gives the workload its state, zeroed, and returns it. */
void *plan_state(struct plan *plan, size_t bytes);

/* The wanted group size, or the largest power of two that the device allows. */
unsigned plan_group_within(const struct plan *plan, unsigned wanted);

/* The next random key of this run's seed. */
uint32_t plan_key(struct plan *plan);

/* A size for each of several arrays: what is wanted, within the device's limits and a share of its
 * free memory. */
uint64_t plan_default_bytes(struct plan *plan, uint64_t wanted, unsigned arrays);

/* A size that no cache of the device holds, and that keeps it busy for a millisecond or more. */
uint64_t plan_streaming_bytes(const struct plan *plan);

/* Random values in [low, low + range); see random_real(). For ELEMENT_U32, random words. */
struct array *plan_input(struct plan *plan, enum element element, uint64_t count, float low,
                         float range);
struct array *plan_ramp(struct plan *plan, uint64_t count);
struct array *plan_output(struct plan *plan, enum element element, uint64_t count);

/* Poisoned once, and then left to the workload. */
struct array *plan_scratch(struct plan *plan, enum element element, uint64_t count);

/* Has the host check an array after each round: all of it if that is quick, or else both ends and
 * random stretches. `cost` is about how many inputs one call of the reference reads; 0 asks for all
 * to be checked in any case. With any other cost, the workload must cover the rest of the array,
 * by plan_compute_again() or by sums. Returns the array. */
struct array *plan_expect(struct array *array, plan_reference *reference, double tolerance,
                          uint64_t cost);

/* Adds -DNAME or -DNAME=VALUE to the build options. */
void plan_define(struct plan *plan, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds a static source to the program, before extra_source and source. */
void plan_add_header(struct plan *plan, const char *source);

/* Steps of a phase run in the order in which they were added. */
struct step *plan_step(struct plan *plan, enum phase phase, const char *name, uint64_t groups,
                       const struct arg *args);

/* Has a timed step run once more after each round, with a twin in place of each of its
 * floating-point outputs that has a reference. Every bit of the two must be the same. The step has
 * AGAIN among its arguments, by which its kernel gives all work to other work-items and moves its
 * outputs along (kernels/common.cl). */
void plan_compute_again(struct plan *plan, const struct step *step);

/* Frees the host's side; compute_reset() comes first. */
void plan_free(struct plan *plan);

size_t element_bytes(enum element element);
double element_value(enum element element, const void *elements, uint64_t index);

/* With the padding to a whole block of four words. */
uint64_t array_bytes(const struct array *array);

/* What an input holds at a position. */
double array_value(const struct array *array, uint64_t index);

/* Writes a ramp on the host, or tells whether that is there. The count is a multiple of four. */
void array_write_ramp(uint32_t *words, uint64_t count, uint32_t key);
bool array_is_ramp(const uint32_t *words, uint64_t count, uint32_t key);

static inline struct expected exactly(double value)
{
    return (struct expected){value, 1};
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    assert(divisor > 0);
    return (value + divisor - 1) / divisor;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return divide_up(value, multiple) * multiple;
}
