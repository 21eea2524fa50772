/* Who is using an NVIDIA card. */
#include "sensors/nvml_card.h"

#include "base/clock.h"
#include "base/mem.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_LISTED = 1024,
    USE_WINDOW_MS = 2000,
};

struct listing {
    bool known;
    unsigned count;
    struct nvml_process entries[MAX_LISTED];
};

struct use {
    bool known;
    unsigned count;
    struct nvml_process_use entries[MAX_LISTED];
};

static void list(struct nvml_card *card, const char *call, struct listing *listing)
{
    listing->count = MAX_LISTED;
    listing->known = NVML_ASK(card, call, (nvml_device, unsigned *, struct nvml_process *),
                              card->handle, &listing->count, listing->entries);
    listing->count = listing->known ? MIN(listing->count, MAX_LISTED) : 0;
}

static bool has_pid(const struct nvml_process *entries, unsigned count, unsigned pid)
{
    for (unsigned i = 0; i < count; i++)
        if (entries[i].pid == pid)
            return true;
    return false;
}

static double memory_of(const struct nvml_process *process)
{
    return process->usedGpuMemory == ~0ULL ? NAN : (double)process->usedGpuMemory;
}

/* Outside MIG mode the id is all ones. */
static int mig_instance_of(const struct nvml_process *process)
{
    return process->gpuInstanceId > INT_MAX ? NO_MIG_INSTANCE : (int)process->gpuInstanceId;
}

static void read_use(struct nvml_card *card, struct use *use)
{
    static const char call[] = "nvmlDeviceGetProcessUtilization";
    use->count = MAX_LISTED;
    int code =
        NVML_CALL(card->library, call,
                  (nvml_device, struct nvml_process_use *, unsigned *, nvml_u64), card->handle,
                  use->entries, &use->count, (nvml_u64)(clock_wall_ms() - USE_WINDOW_MS) * 1000);
    /* Only processes that did something have a sample, so "not found" means that all were idle. */
    use->known = code == NV_ERROR_NOT_FOUND || nvml_note(card, call, code);
    use->count = code == NV_SUCCESS ? MIN(use->count, MAX_LISTED) : 0;
}

static double utilization_of(const struct use *use, const struct nvml_process *process)
{
    const struct nvml_process_use *latest = NULL;
    for (const struct nvml_process_use *entry = use->entries; entry < use->entries + use->count;
         entry++)
        if (entry->pid == process->pid && (!latest || entry->timeStamp > latest->timeStamp))
            latest = entry;
    /* The driver takes no samples in MIG mode, so there a missing one does not mean idle. */
    if (!use->known || mig_instance_of(process) != NO_MIG_INSTANCE ||
        (latest && latest->smUtil > 100))
        return NAN;
    return latest ? latest->smUtil / 100.0 : 0;
}

void nvml_read_users(struct nvml_card *card, bool each, struct card_report *report)
{
    struct {
        struct listing compute;
        struct listing graphics;
        struct use use;
    } *seen = mem_alloc(sizeof *seen);
    list(card, "nvmlDeviceGetComputeRunningProcesses_v3", &seen->compute);
    list(card, "nvmlDeviceGetGraphicsRunningProcesses_v3", &seen->graphics);
    report->processes.known = each && seen->compute.known;
    if (report->processes.known && seen->compute.count + seen->graphics.count)
        read_use(card, &seen->use);

    /* Compositors and browsers are in both lists. They count once, as drawing. */
    double computing = 0;
    double listed_bytes = 0;
    for (unsigned i = 0; i < seen->compute.count + seen->graphics.count; i++) {
        bool computes = i < seen->compute.count;
        const struct nvml_process *process =
            computes ? &seen->compute.entries[i] : &seen->graphics.entries[i - seen->compute.count];
        if (computes && has_pid(seen->graphics.entries, seen->graphics.count, process->pid))
            continue;
        computing += computes;
        listed_bytes += fmax(memory_of(process), 0);
        if (report->processes.known)
            report_add_process(
                report, card->options->proc_root,
                (struct process){.pid = process->pid,
                                 .mig_instance = mig_instance_of(process),
                                 .memory_bytes = memory_of(process),
                                 .utilization = utilization_of(&seen->use, process)});
    }
    report->users = (struct card_users){
        .computing = seen->compute.known ? computing : NAN,
        .drawing = seen->graphics.known ? (double)seen->graphics.count : NAN,
        .listed_bytes = listed_bytes,
        .system_owns_memory = card->system_owns_memory,
    };
    free(seen);
}
