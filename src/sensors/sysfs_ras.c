/* amdgpu's counts of memory errors and bad pages. */
#include "sensors/sysfs_card.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_BAD_PAGES = 1 << 16
};

/* Each block of the chip has a file with these lines. Only some have the last. */
static const struct {
    const char *mark;
    const char *label;
    bool is_optional;
} error_types[] = {
    {.mark = "ce:", .label = "correctable"},
    {.mark = "ue:", .label = "uncorrectable"},
    {.mark = "de:", .label = "deferred", .is_optional = true},
};

struct error_sum {
    bool found;
    double count; /* NaN once a file has failed: a part of the sum would pass for a reset */
};

static void add_block(const char *path, struct error_sum sums[COUNT_OF(error_types)])
{
    char text[256];
    file_read(NULL, path, text, sizeof text);
    bool is_readable = strstr(text, error_types[0].mark);
    for (size_t type = 0; type < COUNT_OF(error_types); type++) {
        const char *mark = strstr(text, error_types[type].mark);
        if (mark) {
            sums[type].found = true;
            sums[type].count += strtod(mark + strlen(error_types[type].mark), NULL);
        } else if (!is_readable || !error_types[type].is_optional) {
            sums[type].count = NAN;
        }
    }
}

/* From the MI300 on, a block's file is aca_BLOCK, in place of BLOCK_err_count or beside it. */
static void read_errors(const char *directory, struct reading *out)
{
    struct error_sum sums[COUNT_OF(error_types)] = {0};
    glob_t paths = file_list(directory, "ras/*_err_count");
    for (size_t i = 0; i < paths.gl_pathc; i++)
        add_block(paths.gl_pathv[i], sums);
    globfree(&paths);
    paths = file_list(directory, "ras/aca_*");
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char twin[PATH_MAX];
        snprintf(twin, sizeof twin, "%s/ras/%s_err_count", directory,
                 basename(paths.gl_pathv[i]) + strlen("aca_"));
        if (access(twin, F_OK) != 0)
            add_block(paths.gl_pathv[i], sums);
    }
    globfree(&paths);
    for (size_t type = 0; type < COUNT_OF(error_types); type++)
        if (sums[type].found)
            reading_set(out, METRIC_ECC_ERRORS, error_types[type].label, sums[type].count);
}

/* A line for each page, such as "0x00000001 : 0x00001000 : R". */
static void read_bad_pages(const char *directory, struct reading *out)
{
    static const struct {
        const char *ending;
        const char *label;
    } states[] = {{": R\n", "retired"}, {": P\n", "pending"}, {": F\n", "unreservable"}};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/ras/gpu_vram_bad_pages", directory);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    unsigned counts[COUNT_OF(states)] = {0};
    char line[64];
    for (size_t page = 0; page < MAX_BAD_PAGES && fgets(line, sizeof line, file); page++)
        for (size_t i = 0; i < COUNT_OF(states); i++)
            counts[i] += text_ends_with(line, states[i].ending);
    for (size_t i = 0; i < COUNT_OF(states) && !ferror(file); i++)
        reading_set(out, METRIC_BAD_PAGES, states[i].label, counts[i]);
    fclose(file);
}

void sysfs_read_ras(const char *directory, struct reading *out)
{
    read_errors(directory, out);
    read_bad_pages(directory, out);
}
