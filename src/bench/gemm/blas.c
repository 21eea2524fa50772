/* blas: the same product through CLBlast, as programs that use OpenCL get it. */
#include "bench/gemm/comparison.h"

#include "base/clock.h"
#include "bench/stage.h"

#include <dlfcn.h>

/* From clblast_c.h. */
enum {
    LAYOUT_ROW_MAJOR = 101,
    TRANSPOSE_NO = 111,
    TRANSPOSE_YES = 112,
    STATUS_TEMPORARY_ALLOCATION = -4,
};
#define GEMM_TYPE(real)                                                                            \
    int (*)(int, int, int, size_t, size_t, size_t, real, void *, size_t, size_t, void *, size_t,   \
            size_t, real, void *, size_t, size_t, void *, void *)

struct blas {
    struct product product;
    void *function;
    bool has_twin;
};

static void prepare(struct plan *plan)
{
    struct blas *blas = plan_state(plan, sizeof *blas);
    struct product *product = &blas->product;
    product_read(plan, product);
    /* Only now, after the driver: Intel's does not load once the C++ library is in the process. */
    void *library = dlopen("libclblast.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library)
        blas->function = dlsym(library, product->precision->id == PRECISION_FP64 ? "CLBlastDgemm"
                                                                                 : "CLBlastSgemm");
    if (!blas->function) {
        plan_fail(plan, RESULT_UNSUPPORTED, "CLBlast is not installed (libclblast1): %s",
                  dlerror());
        return;
    }
    if (!product_declare(plan, product))
        return;
    product->order_may_vary = true;
    plan->source = "\n"; /* it has no kernels but the shared ones */
    comparison_add_first_steps(plan, product);
    if (product->beta)
        comparison_add_copy_of_c(plan, product);
    comparison_add_last_steps(plan, product);
}

#define CALL_GEMM(real)                                                                            \
    ((GEMM_TYPE(real))blas->function)(LAYOUT_ROW_MAJOR, p->trans_a ? TRANSPOSE_YES : TRANSPOSE_NO, \
                                      p->trans_b ? TRANSPOSE_YES : TRANSPOSE_NO, p->m, p->n, p->k, \
                                      (real)p->alpha, p->a.array->memory, 0,                       \
                                      p->trans_a ? p->m : p->k, p->b.array->memory, 0,             \
                                      p->trans_b ? p->k : p->n, (real)p->beta, p->d.array->memory, \
                                      0, p->n, compute_queue_address(plan->compute), NULL)

static void multiply(struct plan *plan, const struct blas *blas)
{
    const struct product *p = &blas->product;
    if (!plan_ok(plan))
        return;
    int status = p->precision->id == PRECISION_FP64 ? CALL_GEMM(double) : CALL_GEMM(float);
    if (status)
        plan_fail(plan,
                  status == STATUS_TEMPORARY_ALLOCATION ? RESULT_OUT_OF_MEMORY
                                                        : RESULT_DRIVER_ERROR,
                  "CLBlast gave status %d", status);
}

/* The library's call is no step, so the set-up runs again with it, in the untimed first pass. */
static void make_twin(struct plan *plan, const struct blas *blas)
{
    for (struct step *step = plan->steps; step && plan_ok(plan); step = step->next) {
        if (step == blas->product.keeping) {
            double start_s = clock_now_s();
            multiply(plan, blas);
            plan->build_s += clock_now_s() - start_s; /* the first call compiles */
        }
        if (step->phase == PHASE_SETUP)
            stage_enqueue_step(plan, step, NULL);
    }
}

static void launch(struct plan *plan)
{
    struct blas *blas = plan->state;
    if (!blas->has_twin)
        make_twin(plan, blas);
    blas->has_twin = true;
    stage_enqueue(plan, PHASE_TIMED, NULL);
    multiply(plan, blas);
    stage_wait(plan, NULL);
}

const struct workload blas_workload = {
    .info = {"blas", 1, "gemm through CLBlast, if it is installed", "FLOP/s",
             .params = PARAMS(&product_m, &product_n, &product_k, &product_trans_a,
                              &product_trans_b, &product_alpha, &product_beta,
                              &(const struct param_spec){"precision", PARAM_CHOICE,
                                                         "The numbers' type", .fallback = "fp32",
                                                         .choices = CHOICES("fp32", "fp64")}),
             .variants = VARIANTS({"clblast", .group = 64, .width = 1, .depth = 1})},
    .prepare = prepare,
    .launch = launch,
    .verify = comparison_verify,
};
