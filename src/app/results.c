#include "app/results.h"

#include "base/layout.h"
#include "base/text.h"
#include "base/units.h"
#include "health/speed_rules.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Prints the members that are plain values, as in "  n=1000 method=map". */
static void print_pairs(const cJSON *object)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, object) {
        if (cJSON_IsString(item))
            printf(" %s=%s", item->string, item->valuestring);
        else if (cJSON_IsNumber(item))
            printf(" %s=%.12g", item->string, item->valuedouble);
        else if (cJSON_IsBool(item))
            printf(" %s=%s", item->string, cJSON_IsTrue(item) ? "true" : "false");
    }
}

static void print_conditions(const cJSON *conditions, const char *unit)
{
    if (!cJSON_IsObject(conditions))
        return;
    printf(
        "\n    sensors: clock at least %s, up to %s and %s",
        show_quantity(json_number(json_member(conditions, "clock_hertz"), "min"), "Hz").text,
        show_number(json_number(json_member(conditions, "temperature_celsius"), "max"), "C").text,
        show_quantity(json_number(json_member(conditions, "power_watts"), "max"), "W").text);
    if (json_number(conditions, "work_per_joule") > 0)
        printf(", %s for each watt",
               show_quantity(json_number(conditions, "work_per_joule"), unit).text);
    const cJSON *reasons = json_member(conditions, "throttle_reasons");
    const cJSON *reason = NULL;
    cJSON_ArrayForEach (reason, reasons)
        printf(", throttled by %s", reason->valuestring);
}

static void print_figure(const struct result_printer *printer, const cJSON *result)
{
    const char *workload = json_text(result, "workload");
    const char *status = json_text(result, "status");
    double value = json_number(result, "value");
    printf("  %-17s", workload);
    if (isnan(value))
        printf(" %16s  %s", status, json_text(result, "message"));
    else
        printf(" %16s  verified  %s a pass", show_quantity(value, json_text(result, "unit")).text,
               show_quantity(json_number(json_member(result, "seconds"), "median"), "s").text);
    const struct workload_info *info = catalogue_find(printer->catalogue, workload);
    double baseline = json_number(result, "baseline");
    if (info && !isnan(baseline))
        printf("  %.0f%% of baseline", 100 * speed_ratio(info, value, baseline));
    if (cJSON_IsTrue(json_member(result, "slow")))
        fputs("  slow", stdout);
}

static void print_heading(struct result_printer *printer, const char *id)
{
    printf("%s: %s\n", id, json_text(json_find(printer->devices, "id", id), "name"));
    text_copy(printer->device_id, sizeof printer->device_id, id);
}

static void print_defects(const cJSON *details)
{
    const cJSON *defect = NULL;
    cJSON_ArrayForEach (defect, json_member(details, "defects")) {
        if (cJSON_Compare(defect, defect->next, true))
            continue;
        layout_print(
            "    defect: ", "compute unit %.0f, lane %.0f: %s gave %s%s and should give %s",
            json_number(defect, "compute_unit"), json_number(defect, "lane"),
            json_text(defect, "kind"),
            strcmp(json_text(defect, "values"), "signatures") == 0 ? "the signature " : "",
            json_text(defect, "got"), json_text(defect, "expected"));
    }
    if (json_member(details, "replay")) {
        fputs("    replay: clvitals bench screen", stdout);
        print_pairs(json_member(details, "replay"));
        putchar('\n');
    }
}

void result_print(struct result_printer *printer, const cJSON *result)
{
    if (strcmp(printer->device_id, json_text(result, "device")) != 0)
        print_heading(printer, json_text(result, "device"));
    print_figure(printer, result);
    const char *given_params = strchr(json_text(result, "label"), ' ');
    if (printer->in_detail) {
        fputs("\n    params: ", stdout);
        print_pairs(json_member(result, "params"));
        if (cJSON_GetArraySize(json_member(result, "details")))
            fputs("\n    details:", stdout);
        print_pairs(json_member(result, "details"));
        print_conditions(json_member(result, "conditions"), json_text(result, "unit"));
    } else if (given_params) {
        printf(" %s", given_params);
    }
    putchar('\n');
    print_defects(json_member(result, "details"));
    fflush(stdout);
}
