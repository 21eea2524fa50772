/* One NVIDIA card in the sampler, and calls into NVML for it. For src/sensors alone. */
#pragma once

#include "sensors/nvml_api.h"
#include "sensors/source.h"

struct nvml_card {
    void *library;
    nvml_device handle;
    unsigned position; /* in its first listing; spreads the slow calls over the rounds */
    char key[PCI_ADDRESS_SIZE];
    cJSON *description;
    bool listed; /* in the latest listing */
    bool lost;
    bool hears_xids;

    struct buffer refused; /* the calls that have failed, with spaces between them */
    size_t refused_logged;
    struct query_state *queries;

    void *gpm_samples[2]; /* the last, and room for the next */
    bool has_gpm_sample;
    bool has_nvlinks;
    double nvlink_bytes;
    double nvlink_time_s;
    struct nvml_card *next;
};

/* A function of the library, or one that returns NV_ERROR_FUNCTION_NOT_FOUND. */
void *nvml_symbol(void *library, const char *name);

/* Calls a function whose parameters have the types in parentheses, and gives its code. */
#define NVML_CALL(library, name, types, ...)                                                       \
    ((int(*) types)nvml_symbol(library, name))(__VA_ARGS__) // NOLINT(*-macro-parentheses)

/* The same for a card, giving whether it worked. A failure is noted, to be logged once. */
#define NVML_ASK(card, name, types, ...)                                                           \
    nvml_note(card, name, NVML_CALL((card)->library, name, types, __VA_ARGS__))
bool nvml_note(struct nvml_card *card, const char *name, int code);

/* NaN if the card does not have the field. */
double nvml_field(struct nvml_card *card, unsigned id, unsigned scope);

/* Runs the queries that are due (nvml_queries.c), and adds the values that hold. */
void nvml_read(struct nvml_card *card, const struct order *order, struct reading *reading);

/* Queries that need more than a table row (nvml_readers.c). */
typedef void nvml_reader(struct nvml_card *card, struct reading *out);
nvml_reader nvml_read_utilization, nvml_read_memory, nvml_read_bar1, nvml_read_margin,
    nvml_read_throttling, nvml_read_fans, nvml_read_activity, nvml_read_pcie_traffic, nvml_read_ecc,
    nvml_read_retired_pages, nvml_read_remapped_rows, nvml_read_nvlinks, nvml_read_nvlink_traffic,
    nvml_read_mig, nvml_read_licence;

/* Adds what the busy guard needs to a report, and if the options say so, each process. */
void nvml_add_processes(struct nvml_card *card, const struct source_options *options,
                        cJSON *report);
