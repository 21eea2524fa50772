/* One NVIDIA card in the sampler, and calls into NVML for it. For src/sensors alone. */
#pragma once

#include "sensors/nvml_api.h"
#include "sensors/report.h"

struct gpm_samples {
    void *last;
    void *next; /* room for it */
    bool has_last;
};

struct mig_activity {
    int id;
    struct gpm_samples samples;
    struct reading reading;
};

struct nvml_card {
    void *library;
    const struct sampler_options *options;
    nvml_device handle;
    char key[PCI_ADDRESS_SIZE];
    struct card_description description;
    bool listed; /* in the latest listing */
    bool hears_xids;
    bool system_owns_memory;
    bool says_inforom_is_corrupt; /* when it is asked for that memory's version */

    bool lost;     /* a call in this look has said so */
    int last_code; /* of the latest call */

    struct buffer refused; /* the calls that have failed, with spaces between them */
    size_t refused_logged;
    struct query_state *queries;
    int64_t disturbed_ms; /* when it was last found, failing, or looked at outside a round */

    struct gpm_samples gpm;
    struct mig_list mig_instances;
    struct mig_activity mig_activities[MAX_MIG_INSTANCES]; /* in the same order */
    uint64_t pid_digest;                                   /* of its processes at the last look */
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

/* Whether a code says only that this card, driver or user does not have the call. */
bool nvml_is_refusal(int code);

/* NaN if the card does not have the field. */
double nvml_field(struct nvml_card *card, unsigned id, unsigned scope);

/* Fills in the card's description (nvml_card.c). */
void nvml_describe(struct nvml_card *card);

/* Each is empty if the card does not say. The device is the card, or a MIG device of it. */
void nvml_read_text(struct nvml_card *card, nvml_device device, const char *call, char *out,
                    size_t size);
void nvml_read_uuid(struct nvml_card *card, char uuid[UUID_SIZE]);

/* Runs the queries that are due, and sets the report's reading, state and failure
 * (nvml_queries.c). */
void nvml_read(struct nvml_card *card, const struct look *look, struct card_report *report);

/* Reads the energy counter now, whenever it is due, into a report that has been read. */
void nvml_refresh_energy(struct nvml_card *card, struct card_report *report);

/* Has the next round or fresh look ask again for all that bears on health; or for everything. */
void nvml_expire_health(struct nvml_card *card);
void nvml_expire_all(struct nvml_card *card);

/* Queries that need more than a table row: nvml_readers.c, nvml_activity.c, nvml_mig.c,
 * nvml_health.c and nvml_links.c. */
typedef void nvml_reader(struct nvml_card *card, struct reading *out);
nvml_reader nvml_read_utilization, nvml_read_memory, nvml_read_bar1, nvml_read_margin,
    nvml_read_throttling, nvml_read_fans, nvml_read_activity, nvml_read_pcie_traffic, nvml_read_mig,
    nvml_read_mig_activity, nvml_read_licence, nvml_read_guest;
nvml_reader nvml_read_ecc, nvml_read_retired_pages, nvml_read_remapped_rows, nvml_read_spare_rows,
    nvml_read_sram, nvml_read_repairs, nvml_read_inforom, nvml_read_pcie_errors;
nvml_reader nvml_read_nvlinks, nvml_read_nvlink_traffic, nvml_read_fabric;

void nvml_read_memory_of(struct nvml_card *card, nvml_device device, struct reading *out);

/* Each figure is the mean since the last call with these samples, so the first gives none. */
void nvml_read_gpm(struct nvml_card *card, int mig_instance, struct gpm_samples *samples,
                   struct reading *out);

/* Adds the instances as they were last seen, with their readings if the card is up. */
void nvml_add_mig_instances(const struct nvml_card *card, struct card_report *report);

/* Sets who uses the card, and if `each` is true, adds each process (nvml_processes.c). */
void nvml_read_users(struct nvml_card *card, bool each, struct card_report *report);
