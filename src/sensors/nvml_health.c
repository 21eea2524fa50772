/* The NVML queries about errors and wear. */
#include "sensors/nvml_card.h"

#include "sensors/pci.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

static const char *const error_types[] = {"correctable", "uncorrectable"};

static double as_flag(unsigned value)
{
    return value <= 1 ? (double)value : NAN;
}

void nvml_read_ecc(struct nvml_card *card, struct reading *out)
{
    nvml_u64 count = ~0ULL;
    for (unsigned span = NV_VOLATILE_ECC; span <= NV_AGGREGATE_ECC; span++)
        for (unsigned type = NV_MEMORY_ERROR_TYPE_CORRECTED;
             type <= NV_MEMORY_ERROR_TYPE_UNCORRECTED; type++)
            if (NVML_ASK(card, "nvmlDeviceGetTotalEccErrors",
                         (nvml_device, unsigned, unsigned, nvml_u64 *), card->handle, type, span,
                         &count) &&
                count != ~0ULL)
                reading_set(out, span == NV_VOLATILE_ECC ? METRIC_ECC_ERRORS : METRIC_ECC_LIFETIME,
                            error_types[type], (double)count);
}

void nvml_read_retired_pages(struct nvml_card *card, struct reading *out)
{
    static const char call[] = "nvmlDeviceGetRetiredPages";
    for (unsigned cause = NV_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS;
         cause <= NV_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR; cause++) {
        unsigned count = 0; /* with no room for addresses, it says how many there are */
        nvml_u64 address = 0;
        int code = NVML_CALL(card->library, call, (nvml_device, unsigned, unsigned *, nvml_u64 *),
                             card->handle, cause, &count, &address);
        if (code == NV_ERROR_INSUFFICIENT_SIZE || nvml_note(card, call, code))
            reading_set(out, METRIC_RETIRED_PAGES, error_types[cause], count);
    }
}

void nvml_read_remapped_rows(struct nvml_card *card, struct reading *out)
{
    unsigned rows[2] = {0};
    unsigned pending = 0;
    unsigned failed = 0;
    if (!NVML_ASK(card, "nvmlDeviceGetRemappedRows",
                  (nvml_device, unsigned *, unsigned *, unsigned *, unsigned *), card->handle,
                  &rows[0], &rows[1], &pending, &failed))
        return;
    for (size_t type = 0; type < 2; type++)
        reading_set(out, METRIC_REMAPPED_ROWS, error_types[type],
                    rows[type] != ~0U ? (double)rows[type] : NAN);
    reading_set(out, METRIC_REMAP_PENDING, NULL, as_flag(pending));
    reading_set(out, METRIC_REMAP_FAILED, NULL, as_flag(failed));
}

void nvml_read_spare_rows(struct nvml_card *card, struct reading *out)
{
    struct nvml_spare_rows banks = {0};
    if (!NVML_ASK(card, "nvmlDeviceGetRowRemapperHistogram",
                  (nvml_device, struct nvml_spare_rows *), card->handle, &banks))
        return;
    reading_set(out, METRIC_SPARE_ROW_BANKS, "max", banks.max);
    reading_set(out, METRIC_SPARE_ROW_BANKS, "high", banks.high);
    reading_set(out, METRIC_SPARE_ROW_BANKS, "partial", banks.partial);
    reading_set(out, METRIC_SPARE_ROW_BANKS, "low", banks.low);
    reading_set(out, METRIC_SPARE_ROW_BANKS, "none", banks.none);
}

void nvml_read_sram(struct nvml_card *card, struct reading *out)
{
    struct nvml_sram sram = {.version = NV_STRUCT_VERSION(struct nvml_sram, 1U)};
    if (NVML_ASK(card, "nvmlDeviceGetSramEccErrorStatus", (nvml_device, struct nvml_sram *),
                 card->handle, &sram))
        reading_set(out, METRIC_SRAM_THRESHOLD_EXCEEDED, NULL, as_flag(sram.bThresholdExceeded));
}

void nvml_read_repairs(struct nvml_card *card, struct reading *out)
{
    struct nvml_repairs repairs = {.version = NV_STRUCT_VERSION(struct nvml_repairs, 1U)};
    if (NVML_ASK(card, "nvmlDeviceGetRepairStatus", (nvml_device, struct nvml_repairs *),
                 card->handle, &repairs)) {
        reading_set(out, METRIC_REPAIR_PENDING, "channel", as_flag(repairs.bChannelRepairPending));
        reading_set(out, METRIC_REPAIR_PENDING, "tpc", as_flag(repairs.bTpcRepairPending));
    }
    struct nvml_unrepairable memory = {0};
    if (NVML_ASK(card, "nvmlDeviceGetUnrepairableMemoryFlag_v1",
                 (nvml_device, struct nvml_unrepairable *), card->handle, &memory))
        reading_set(out, METRIC_MEMORY_UNREPAIRABLE, NULL, as_flag(memory.bUnrepairableMemory));
}

void nvml_read_inforom(struct nvml_card *card, struct reading *out)
{
    bool valid = NVML_ASK(card, "nvmlDeviceValidateInforom", (nvml_device), card->handle);
    if (valid || card->last_code == NV_ERROR_CORRUPTED_INFOROM)
        reading_set(out, METRIC_INFOROM_CORRUPT, NULL, !valid);
}

void nvml_read_pcie_errors(struct nvml_card *card, struct reading *out)
{
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s/bus/pci/devices/%s", card->options->sysfs_root,
             card->key);
    pci_read_errors(directory, out);
}
