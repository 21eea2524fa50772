#include "bench/catalogue.h"

#include "bench/workload.h"

extern const struct workload arith_workload, pi_workload, fp32_workload, mem_read_workload,
    mem_write_workload, mem_copy_workload;

static const struct workload_info peak_suite = {
    .name = "peak",
    .summary = "The device's limits: arithmetic and memory",
    .members =
        (const struct suite_member[]){{"fp32"}, {"mem_read"}, {"mem_write"}, {"mem_copy"}, {0}},
};

catalogue_entry catalogue[] = {
    &arith_workload.info,     &pi_workload.info,       &fp32_workload.info, &mem_read_workload.info,
    &mem_write_workload.info, &mem_copy_workload.info, &peak_suite,         NULL,
};
