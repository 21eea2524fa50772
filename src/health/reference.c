#include "health/reference.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"
#include "model/stats.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_MIB = 4
};

static const cJSON *list_figures(const struct reference *reference)
{
    return json_member(reference->page, "baselines");
}

static cJSON *parse_file(const char *path, struct error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && (!S_ISREG(status.st_mode) || status.st_size > MOST_MIB << 20)) {
        error_set(error, "bad_file", "it must be a plain file of at most %d MiB", MOST_MIB);
        return NULL;
    }
    size_t size = exists ? (size_t)status.st_size + 1 : 1;
    char *text = mem_alloc(size);
    cJSON *page = NULL;
    if (file_read(NULL, path, text, size))
        page = json_parse(text, size - 1, error);
    else
        error_set(error, "bad_file", "%s", strerror(errno));
    free(text);
    return page;
}

static bool validate(const cJSON *figures, struct error *error)
{
    if (!cJSON_IsArray(figures) || !figures->child)
        return FAIL(error, "bad_file", "it has no list of baselines, or an empty one");
    size_t number = 0;
    const cJSON *figure = NULL;
    cJSON_ArrayForEach (figure, figures) {
        number++;
        double value = json_number(figure, "value");
        if (!json_text(figure, "name")[0] || !json_text(figure, "label")[0] ||
            !json_count(figure, "version") || !(value > 0 && isfinite(value)))
            return FAIL(error, "bad_file",
                        "baseline %zu needs a name, a label, a version and a value above 0",
                        number);
    }
    return true;
}

void reference_read(struct reference *reference, const char *path)
{
    struct error error;
    struct reference fresh = {.page = path[0] ? parse_file(path, &error) : NULL};
    if (!path[0] || (fresh.page && validate(list_figures(&fresh), &error))) {
        reference_free(reference);
        *reference = fresh;
        return;
    }
    reference_free(&fresh);
    text_format(reference->trouble, sizeof reference->trouble,
                "health.reference_file, %s, cannot be used: %s%s", path, error.message,
                reference->page ? "; the earlier figures stay in force" : "");
}

/* A partition has its card's name, and fewer compute units. */
static bool is_of_model(const cJSON *figure, const struct device *device)
{
    return strcmp(json_text(figure, "name"), device->name) == 0 &&
           json_number(figure, "compute_units") == device->compute_units;
}

double reference_find(const struct reference *reference, const struct params *params,
                      const struct device *device)
{
    char label[LABEL_TEXT_SIZE];
    params_label(params, label);
    const cJSON *figures = list_figures(reference);
    double *values = mem_alloc(((size_t)cJSON_GetArraySize(figures) + 1) * sizeof *values);
    size_t count = 0;
    const cJSON *figure = NULL;
    cJSON_ArrayForEach (figure, figures)
        if (is_of_model(figure, device) && strcmp(json_text(figure, "label"), label) == 0 &&
            json_count(figure, "version") == params->workload->version)
            values[count++] = json_number(figure, "value");
    double median = count ? stats_spread(values, count).median : NAN;
    free(values);
    return median;
}

static bool has_figures_for(const struct reference *reference, catalogue_entry *catalogue,
                            const struct device *device)
{
    const cJSON *figure = NULL;
    cJSON_ArrayForEach (figure, list_figures(reference)) {
        const struct workload_info *workload =
            catalogue_find(catalogue, json_text(figure, "workload"));
        if (workload && workload->version == json_count(figure, "version") &&
            is_of_model(figure, device))
            return true;
    }
    return false;
}

void reference_report(const struct reference *reference, catalogue_entry *catalogue,
                      struct inventory *inventory)
{
    static const char hint[] =
        "On a good machine with the same cards and the same version of clvitals, run `clvitals "
        "check` and then `clvitals baselines --json`. Put its output in the file, and reload.";
    if (reference->trouble[0])
        problems_add(&inventory->problems, "reference_unreadable", hint, "%s", reference->trouble);
    const char *reported = "";
    for (size_t i = 0; reference->page && i < inventory->device_count; i++) {
        const struct device *device = inventory->devices[i];
        if (!device->platform || !inventory_checks(inventory, device) ||
            strcmp(device->name, reported) == 0 || has_figures_for(reference, catalogue, device))
            continue;
        reported = device->name;
        problems_add(&inventory->problems, "no_reference", hint,
                     "health.reference_file has no figure that %s can be compared with", reported);
    }
}

void reference_free(struct reference *reference)
{
    cJSON_Delete(reference->page);
    *reference = (struct reference){0};
}
