/* The suite that measures each limit of a device. */
#include "bench/workload.h"

#define MATRIX(precision)                                                                          \
    {                                                                                              \
        "matrix", "{\"precision\": \"" precision "\"}"                                             \
    }

const struct workload_info peak_suite = {
    .name = "peak",
    .summary = "Suite: the limits of arithmetic, matrix units, memory, transfers and latency",
    .members = MEMBERS({"fp16"}, {"fp32"}, {"fp64"}, {"mixed"}, {"int8"}, {"int16"}, {"int24"},
                       {"int32"}, {"int64"}, {"int8_dot"}, {"matrix"}, MATRIX("bf16"),
                       MATRIX("tf32"), MATRIX("fp8"), MATRIX("int8"), MATRIX("fp64"), {"mem_read"},
                       {"mem_write"}, {"mem_copy"}, {"mem_local"}, {"mem_image"}, {"mem_latency"},
                       {"host_to_device"}, {"device_to_host"}, {"host_duplex"}, {"launch_latency"}),
};
