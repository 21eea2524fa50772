/* The files that hold each driver's readings. Any of them may be absent, empty or unreadable. */
#include "sensors/sysfs_card.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"
#include "sensors/pci.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOW_PERIOD_MS = 30000,
    AMD = 1 << DRIVER_AMDGPU,
    I915 = 1 << DRIVER_I915,
    XE = 1 << DRIVER_XE,
    DEVFREQ = 1 << DRIVER_DEVFREQ,
    INTEL = I915 | XE,
    PCI = AMD | INTEL,
};

/* Firmware gives all ones, or a like mark, for a value that it does not have. So each file has a
 * range, in the metric's unit, outside of which its value is dropped. */
struct sensor_file {
    unsigned drivers;
    const char *pattern;
    enum metric metric;
    const char *label;
    double factor;
    double min;
    double max;
};

#define HWMON "hwmon/hwmon*/"
#define CELSIUS 1e-3, -60, 200
/* amdgpu shows 0 degrees for a sensor that the card does not have. */
#define CELSIUS_IF_FITTED 1e-3, 1e-3, 200
#define WATTS 1e-6, 1e-3, 4000
/* xe has a counter that stays at 0 on cards that do not measure the whole board. */
#define JOULES 1e-6, 1e-6, 1e12
#define RPM 1, 0, 50000
#define BYTES 1, 0, 0x1p50
#define FLAG 1, 0, 1

/* Where two rows give the same value, the first that can be read counts. */
// clang-format off
static const struct sensor_file fast_files[] = {
    {AMD, "gpu_busy_percent", METRIC_UTILIZATION, NULL, 0.01, 0, 1},
    {AMD, "mem_busy_percent", METRIC_MEMORY_UTILIZATION, NULL, 0.01, 0, 1},
    {AMD, "mem_info_vram_total", METRIC_MEMORY_TOTAL, NULL, BYTES},
    {AMD, "mem_info_vram_used", METRIC_MEMORY_USED, NULL, BYTES},
    {AMD, "mem_info_gtt_total", METRIC_MAPPED_TOTAL, "gtt", BYTES},
    {AMD, "mem_info_gtt_used", METRIC_MAPPED_USED, "gtt", BYTES},
    {AMD | I915, HWMON "temp1_input", METRIC_TEMPERATURE, "gpu", CELSIUS},
    {AMD, HWMON "temp2_input", METRIC_TEMPERATURE, "junction", CELSIUS_IF_FITTED},
    {AMD | XE, HWMON "temp2_input", METRIC_TEMPERATURE, "gpu", CELSIUS_IF_FITTED},
    {AMD | XE, HWMON "temp3_input", METRIC_TEMPERATURE, "memory", CELSIUS_IF_FITTED},
    {AMD, HWMON "power1_average", METRIC_POWER, NULL, WATTS},
    {AMD, HWMON "power1_input", METRIC_POWER, NULL, WATTS},
    {INTEL, HWMON "energy1_input", METRIC_ENERGY, NULL, JOULES},
    {XE, HWMON "energy2_input", METRIC_ENERGY, NULL, JOULES},
    {AMD, HWMON "freq1_input", METRIC_CLOCK, "graphics", 1, 0, 2e10},
    {AMD, HWMON "freq2_input", METRIC_CLOCK, "memory", 1, 0, 2e10},
    {I915, "drm/card*/gt_act_freq_mhz", METRIC_CLOCK, "graphics", 1e6, 0, 2e10},
    {I915, "drm/card*/gt_cur_freq_mhz", METRIC_CLOCK, "graphics", 1e6, 0, 2e10},
    {XE, "tile0/gt0/freq0/act_freq", METRIC_CLOCK, "graphics", 1e6, 0, 2e10},
    {DEVFREQ, "cur_freq", METRIC_CLOCK, "graphics", 1, 0, 2e10},
    {PCI, HWMON "fan1_input", METRIC_FAN_RPM, "0", RPM},
    {INTEL, HWMON "fan2_input", METRIC_FAN_RPM, "1", RPM},
    {INTEL, HWMON "fan3_input", METRIC_FAN_RPM, "2", RPM},
    {I915, "drm/card*/gt/gt0/throttle_reason_pl1", METRIC_THROTTLED, "power_cap", FLAG},
    {I915, "drm/card*/gt/gt0/throttle_reason_thermal", METRIC_THROTTLED, "thermal", FLAG},
    {I915, "drm/card*/gt/gt0/throttle_reason_prochot", METRIC_THROTTLED, "hw_thermal", FLAG},
    {XE, "tile0/gt0/freq0/throttle/reason_pl1", METRIC_THROTTLED, "power_cap", FLAG},
    {XE, "tile0/gt0/freq0/throttle/reason_thermal", METRIC_THROTTLED, "thermal", FLAG},
    {XE, "tile0/gt0/freq0/throttle/reason_prochot", METRIC_THROTTLED, "hw_thermal", FLAG},
    {0},
};

static const struct sensor_file slow_files[] = {
    {AMD, HWMON "temp1_crit", METRIC_TEMPERATURE_LIMIT, "gpu", 1e-3, 1, 200},
    {AMD, HWMON "temp2_crit", METRIC_TEMPERATURE_LIMIT, "junction", 1e-3, 1, 200},
    {AMD | XE, HWMON "temp2_crit", METRIC_TEMPERATURE_LIMIT, "gpu", 1e-3, 1, 200},
    {AMD | XE, HWMON "temp3_crit", METRIC_TEMPERATURE_LIMIT, "memory", 1e-3, 1, 200},
    {AMD, HWMON "temp1_emergency", METRIC_TEMPERATURE_SHUTDOWN, "gpu", 1e-3, 1, 200},
    {AMD, HWMON "temp2_emergency", METRIC_TEMPERATURE_SHUTDOWN, "junction", 1e-3, 1, 200},
    {XE, HWMON "temp2_emergency", METRIC_TEMPERATURE_SHUTDOWN, "gpu", 1e-3, 1, 200},
    {AMD | XE, HWMON "temp3_emergency", METRIC_TEMPERATURE_SHUTDOWN, "memory", 1e-3, 1, 200},
    {AMD, HWMON "power1_cap", METRIC_POWER_LIMIT, NULL, WATTS},
    {INTEL, HWMON "power1_max", METRIC_POWER_LIMIT, NULL, WATTS},
    {XE, HWMON "power2_max", METRIC_POWER_LIMIT, NULL, WATTS},
    {XE, HWMON "power1_cap", METRIC_POWER_LIMIT, NULL, WATTS},
    {XE, HWMON "power2_cap", METRIC_POWER_LIMIT, NULL, WATTS},
    {AMD, HWMON "power1_cap_default", METRIC_POWER_LIMIT_DEFAULT, NULL, WATTS},
    {INTEL, HWMON "power1_rated_max", METRIC_POWER_LIMIT_DEFAULT, NULL, WATTS},
    {XE, HWMON "power2_rated_max", METRIC_POWER_LIMIT_DEFAULT, NULL, WATTS},
    {I915, "drm/card*/gt_RP0_freq_mhz", METRIC_CLOCK_MAX, "graphics", 1e6, 1, 2e10},
    {XE, "tile0/gt0/freq0/rp0_freq", METRIC_CLOCK_MAX, "graphics", 1e6, 1, 2e10},
    {DEVFREQ, "max_freq", METRIC_CLOCK_MAX, "graphics", 1, 1, 2e10},
    {AMD, "pcie_replay_count", METRIC_PCIE_REPLAYS, NULL, 1, 0, 1e15},
    {0},
};
// clang-format on

/* The numbers of hwmon and card directories change between boots, hence the patterns. */
static double read_match(const char *directory, const char *pattern)
{
    double number = NAN;
    glob_t paths = file_list(directory, pattern);
    if (!paths.gl_pathc || !file_read_number(NULL, paths.gl_pathv[0], &number))
        number = NAN;
    globfree(&paths);
    return number;
}

static void read_files(const struct sysfs_card *card, const struct sensor_file *file,
                       struct reading *out)
{
    for (; file->drivers; file++) {
        if (!(file->drivers >> card->driver & 1) ||
            !isnan(reading_get(out, file->metric, file->label)))
            continue;
        double value = read_match(card->directory, file->pattern) * file->factor;
        if (value >= file->min && value <= file->max)
            reading_set(out, file->metric, file->label, value);
    }
}

/* The highest of lines such as "1: 2100Mhz *". */
static double read_top_clock(const char *directory, const char *name)
{
    char text[1024];
    double top = NAN;
    file_read(directory, name, text, sizeof text);
    for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':'))
        top = fmax(top, strtod(colon + 1, NULL));
    return top > 0 && top < 2e4 ? top * 1e6 : NAN;
}

static void read_errors(const struct sysfs_card *card, struct reading *out)
{
    out->count = 0;
    if (card->driver != DRIVER_DEVFREQ)
        pci_read_errors(card->directory, out);
    if (card->driver == DRIVER_AMDGPU)
        sysfs_read_ras(card->directory, out);
}

static void read_slow(struct sysfs_card *card, const struct sampler_options *options,
                      struct reading *out)
{
    out->count = 0;
    reading_set(out, METRIC_GUEST, NULL, pci_read_guest(options->sysfs_root, options->proc_root));
    read_files(card, slow_files, out);
    if (card->driver != DRIVER_DEVFREQ)
        sysfs_read_link_limits(card, out);
    if (card->driver != DRIVER_AMDGPU)
        return;
    reading_set(out, METRIC_CLOCK_MAX, "graphics", read_top_clock(card->directory, "pp_dpm_sclk"));
    reading_set(out, METRIC_CLOCK_MAX, "memory", read_top_clock(card->directory, "pp_dpm_mclk"));
}

static void read_devfreq(const struct sysfs_card *card, const char *sysfs_root, struct reading *out)
{
    char text[64];
    double number = 0;
    /* Rockchip's kernels have this, shaped 47@200000000Hz. */
    file_read(card->directory, "load", text, sizeof text);
    text[strcspn(text, "@")] = '\0';
    if (text_to_number(text, &number) && number >= 0 && number <= 100)
        reading_set(out, METRIC_UTILIZATION, NULL, number / 100);
    glob_t zones = file_list(sysfs_root, "class/thermal/thermal_zone*");
    for (size_t i = 0; i < zones.gl_pathc; i++)
        if (file_read(zones.gl_pathv[i], "type", text, sizeof text) && strcasestr(text, "gpu") &&
            file_read_number(zones.gl_pathv[i], "temp", &number) && number > -60e3 &&
            number < 200e3)
            reading_raise(out, METRIC_TEMPERATURE, "gpu", number / 1000);
    globfree(&zones);
}

/* Intel's drivers count energy only. */
static void derive_power(struct sysfs_card *card, struct reading *out)
{
    double energy_j = reading_get(out, METRIC_ENERGY, NULL);
    double now_s = clock_now_s();
    if (now_s - card->energy_time_s >= 0.05) {
        bool comparable = card->energy_time_s > 0 && energy_j >= card->energy_j;
        card->power_w =
            comparable ? (energy_j - card->energy_j) / (now_s - card->energy_time_s) : NAN;
        card->energy_j = energy_j;
        card->energy_time_s = now_s;
    }
    reading_set(out, METRIC_POWER, NULL, card->power_w);
}

/* A register that reads as all ones, as those of a dead or absent chip do, makes 511 degrees. */
static bool has_dead_thermometer(const struct sysfs_card *card)
{
    double millidegrees = read_match(card->directory, HWMON "temp1_input");
    if (isnan(millidegrees))
        millidegrees = read_match(card->directory, HWMON "temp2_input");
    return floor(millidegrees / 1000) == 511;
}

static bool is_main_sensor(enum metric metric)
{
    return metric == METRIC_TEMPERATURE || metric == METRIC_POWER || metric == METRIC_ENERGY ||
           metric == METRIC_CLOCK || metric == METRIC_UTILIZATION;
}

static bool has_main_sensor(const struct reading *reading)
{
    READING_EACH (value, reading)
        if (is_main_sensor(value->metric))
            return true;
    return false;
}

static bool has_main_sensor_file(const struct sysfs_card *card)
{
    bool found = false;
    for (const struct sensor_file *file = fast_files; file->drivers && !found; file++) {
        if (!(file->drivers >> card->driver & 1) || !is_main_sensor(file->metric))
            continue;
        glob_t paths = file_list(card->directory, file->pattern);
        found = paths.gl_pathc > 0;
        globfree(&paths);
    }
    return found;
}

/* Reads what changes by the moment, and from that whether the card is up. */
static void read_fast(struct sysfs_card *card, const char *sysfs_root, struct card_report *report)
{
    struct reading *out = &report->reading;
    out->count = 0;
    read_files(card, fast_files, out);
    if (card->driver == DRIVER_DEVFREQ)
        read_devfreq(card, sysfs_root, out);
    report->state = CARD_DOWN;
    report->failure = CARD_FAILURE_NONE;
    if (has_dead_thermometer(card) || (card->was_readable && !has_main_sensor(out))) {
        report->failure = CARD_FAILURE_UNREADABLE;
    } else if (has_main_sensor(out)) {
        report->state = CARD_UP;
        card->was_readable = true;
    } else if (out->count && !has_main_sensor_file(card)) {
        report->state = CARD_UP; /* a virtual function shows only its memory */
    }
}

void sysfs_read(struct sysfs_card *card, const struct sampler_options *options,
                const struct look *look, struct card_report *report)
{
    read_fast(card, options->sysfs_root, report);
    if (report->failure != CARD_FAILURE_NONE) /* it counts only if it happens twice in a row */
        read_fast(card, options->sysfs_root, report);
    if (report->state != CARD_UP) {
        card->slow_due_ms = 0;
        return;
    }
    bool slow_is_due = look->now_ms >= card->slow_due_ms;
    if (slow_is_due) {
        read_slow(card, options, &card->slow);
        card->slow_due_ms = look->now_ms + report_period_ms(options, SLOW_PERIOD_MS);
    }
    if (slow_is_due || look->kind == LOOK_FRESH)
        read_errors(card, &card->errors);

    struct reading *out = &report->reading;
    reading_merge(out, &card->slow);
    reading_merge(out, &card->errors);
    reading_set(out, METRIC_MEMORY_FREE, NULL,
                reading_get(out, METRIC_MEMORY_TOTAL, NULL) -
                    reading_get(out, METRIC_MEMORY_USED, NULL));
    if (card->driver != DRIVER_DEVFREQ)
        sysfs_read_link(card, out);
    if (card->driver == DRIVER_I915 || card->driver == DRIVER_XE)
        derive_power(card, out);
}
