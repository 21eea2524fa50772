#include "sensors/job_files.h"

#include "base/file.h"
#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static void read_file(const char *path, int mig_instance, struct tenancy_list *tenancies)
{
    char text[MAX_TENANCIES * ID_SIZE];
    struct stat status;
    /* Opening a FIFO would wait for ever. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !file_read(NULL, path, text, sizeof text))
        return;
    char *rest = NULL;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        struct tenant job = {0};
        text_copy(job.slurm_job, sizeof job.slurm_job, text_skip_bom(line));
        struct tenancy *tenancy =
            job.slurm_job[0] ? tenancy_list_add(tenancies, &job, mig_instance) : NULL;
        if (tenancy)
            tenancy->allotted = true;
    }
}

void job_files_read(const char *directory, struct card_report *report)
{
    char path[PATH_MAX];
    unsigned index = report->description.index;
    snprintf(path, sizeof path, "%s/%u", directory, index);
    read_file(path, NO_MIG_INSTANCE, &report->tenancies);
    for (size_t i = 0; i < report->mig_instances.count; i++) {
        int id = report->mig_instances.items[i].id;
        snprintf(path, sizeof path, "%s/%u.%d", directory, index, id);
        read_file(path, id, &report->tenancies);
    }
}
