#include "bench/catalogue.h"

#include "bench/layers/layer.h"

extern const struct workload arith_workload, pi_workload, fp16_workload, fp32_workload,
    fp64_workload, mixed_workload, int8_workload, int16_workload, int24_workload, int32_workload,
    int64_workload, int8_dot_workload, matrix_workload, mem_read_workload, mem_write_workload,
    mem_copy_workload, mem_local_workload, mem_image_workload, mem_latency_workload,
    host_to_device_workload, device_to_host_workload, host_duplex_workload, launch_latency_workload,
    gemm_workload, blas_workload, pooling_workload, relu_workload, prelu_workload, sigmoid_workload,
    tanh_workload, dropout_workload, bnll_workload, contrastive_loss_workload, eltwise_workload,
    lrn_workload, softmax_workload, softmax_loss_workload, threshold_workload, mvn_workload,
    im2col_workload, col2im_workload, axpy_workload, scale_workload, dot_workload, asum_workload,
    gemv_workload, memtest_workload, burn_workload, screen_workload;

extern const struct workload_info peak_suite;

#define BACKWARD "{\"pass\": \"backward\"}"

static const struct workload_info layers_suite = {
    .name = "layers",
    .summary = "Suite: a neural network's layers in both passes, and their support routines",
    .params = PARAMS(&layer_shape),
    .members = MEMBERS({"pooling"}, {"pooling", BACKWARD}, {"pooling", "{\"method\": \"average\"}"},
                       {"pooling", "{\"method\": \"average\", \"pass\": \"backward\"}"}, {"relu"},
                       {"relu", BACKWARD}, {"prelu"}, {"prelu", BACKWARD}, {"sigmoid"},
                       {"sigmoid", BACKWARD}, {"tanh"}, {"tanh", BACKWARD}, {"dropout"},
                       {"dropout", BACKWARD}, {"bnll"}, {"bnll", BACKWARD}, {"contrastive_loss"},
                       {"contrastive_loss", BACKWARD}, {"eltwise"}, {"eltwise", BACKWARD},
                       {"eltwise", "{\"operation\": \"product\"}"},
                       {"eltwise", "{\"operation\": \"product\", \"pass\": \"backward\"}"},
                       {"eltwise", "{\"operation\": \"max\"}"},
                       {"eltwise", "{\"operation\": \"max\", \"pass\": \"backward\"}"}, {"lrn"},
                       {"lrn", BACKWARD}, {"softmax"}, {"softmax", BACKWARD}, {"softmax_loss"},
                       {"softmax_loss", BACKWARD}, {"threshold"}, {"mvn"}, {"mvn", BACKWARD},
                       {"im2col"}, {"col2im"}, {"axpy"}, {"scale"}, {"dot"}, {"asum"}, {"gemv"}),
};

static const struct workload_info check_suite = {
    .name = "check",
    .summary =
        "Suite: a quick look at arithmetic, memory, the host link, gemm and every compute unit",
    .members = MEMBERS({"fp32"}, {"int32"}, {"mem_copy"}, {"host_to_device"}, {"device_to_host"},
                       {"gemm"}, {"matrix", "{\"precision\": \"bf16\"}"}, {"screen"}),
    .is_check = true,
};

static const struct workload_info acceptance_suite = {
    .name = "acceptance",
    .summary = "Suite: peak, gemm, layers, memtest, burn and screen, for a new or suspect card",
    .members = MEMBERS({"peak"}, {"gemm"}, {"gemm", "{\"precision\": \"fp64\"}"},
                       {"gemm", "{\"precision\": \"fp16\"}"}, {"gemm", "{\"precision\": \"bf16\"}"},
                       {"gemm", "{\"precision\": \"tf32\"}"}, {"gemm", "{\"precision\": \"fp8\"}"},
                       {"gemm", "{\"precision\": \"int8\"}"}, {"layers"}, {"memtest"}, {"burn"},
                       {"screen"}),
};

static const struct workload_info deep_screen_suite = {
    .name = "deep_screen",
    .summary = "Suite: burn to heat the card, then screen, each for the given seconds",
    .members = MEMBERS({"burn"}, {"screen"}),
};

catalogue_entry catalogue[] = {
    &arith_workload.info,
    &pi_workload.info,
    &fp16_workload.info,
    &fp32_workload.info,
    &fp64_workload.info,
    &mixed_workload.info,
    &int8_workload.info,
    &int16_workload.info,
    &int24_workload.info,
    &int32_workload.info,
    &int64_workload.info,
    &int8_dot_workload.info,
    &matrix_workload.info,
    &mem_read_workload.info,
    &mem_write_workload.info,
    &mem_copy_workload.info,
    &mem_local_workload.info,
    &mem_image_workload.info,
    &mem_latency_workload.info,
    &host_to_device_workload.info,
    &device_to_host_workload.info,
    &host_duplex_workload.info,
    &launch_latency_workload.info,
    &gemm_workload.info,
    &blas_workload.info,
    &pooling_workload.info,
    &relu_workload.info,
    &prelu_workload.info,
    &sigmoid_workload.info,
    &tanh_workload.info,
    &dropout_workload.info,
    &bnll_workload.info,
    &contrastive_loss_workload.info,
    &eltwise_workload.info,
    &lrn_workload.info,
    &softmax_workload.info,
    &softmax_loss_workload.info,
    &threshold_workload.info,
    &mvn_workload.info,
    &im2col_workload.info,
    &col2im_workload.info,
    &axpy_workload.info,
    &scale_workload.info,
    &dot_workload.info,
    &asum_workload.info,
    &gemv_workload.info,
    &memtest_workload.info,
    &burn_workload.info,
    &screen_workload.info,
    &peak_suite,
    &layers_suite,
    &check_suite,
    &acceptance_suite,
    &deep_screen_suite,
    NULL,
};
