/* The PCIe link between a card and its slot. A device's parent directory is the port above it. */
#include "sensors/sysfs_card.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum {
    VENDOR_AMD_CHIPSETS = 0x1022
};

static unsigned long read_vendor(const char *directory, const char *name)
{
    char text[16];
    file_read(directory, name, text, sizeof text);
    return strtoul(text, NULL, 16);
}

static size_t count_switch_ports(const char *directory)
{
    glob_t ports = file_list(directory, "../../*:??:??.?");
    size_t count = ports.gl_pathc;
    globfree(&ports);
    return count;
}

/* Radeon cards since Vega, and Arc cards, have a switch on board: two bridges of the GPU's vendor,
 * below the slot's port. The GPU's own files then describe a link inside the card. */
static bool has_own_switch(const char *directory)
{
    unsigned long gpu = read_vendor(directory, "vendor");
    unsigned long bridge = read_vendor(directory, "../vendor");
    if (!bridge || bridge != read_vendor(directory, "../../vendor") ||
        !read_vendor(directory, "../../../vendor"))
        return false;
    /* A Vega 10's bridges have the id of AMD's chipsets, but a chipset's switch has many ports. */
    if (gpu == VENDOR_AMD && bridge == VENDOR_AMD_CHIPSETS)
        return count_switch_ports(directory) <= 1;
    return bridge == gpu;
}

/* From text such as "16.0 GT/s PCIe"; "Unknown" gives NaN. */
static double read_generation(const char *directory, const char *name)
{
    static const double rates[] = {2.5, 5, 8, 16, 32, 64, 128};
    char text[64];
    file_read(directory, name, text, sizeof text);
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        if (strtod(text, NULL) == rates[i])
            return (double)i + 1;
    return NAN;
}

static double read_width(const char *directory, const char *name)
{
    double lanes = 0;
    return file_read_number(directory, name, &lanes) && lanes >= 1 && lanes <= 32 ? lanes : NAN;
}

/* The lesser of the two ends. A virtual machine may show no port; then the card's figure stands. */
static double within_port(double card, double port)
{
    return port < card ? port : card;
}

/* The directory of the card's end of the link. */
static void find_end(const struct sysfs_card *card, char end[PATH_MAX])
{
    text_format(end, PATH_MAX, "%s%s", card->directory, card->has_switch ? "/../.." : "");
}

void sysfs_read_link_limits(struct sysfs_card *card, struct reading *out)
{
    char end[PATH_MAX];
    card->has_switch = has_own_switch(card->directory);
    find_end(card, end);
    reading_set(
        out, METRIC_PCIE_WIDTH_MAX, NULL,
        within_port(read_width(end, "max_link_width"), read_width(end, "../max_link_width")));
    reading_set(out, METRIC_PCIE_GENERATION_MAX, NULL,
                within_port(read_generation(end, "max_link_speed"),
                            read_generation(end, "../max_link_speed")));
}

void sysfs_read_link(const struct sysfs_card *card, struct reading *out)
{
    char end[PATH_MAX];
    find_end(card, end);
    reading_set(out, METRIC_PCIE_WIDTH, NULL, read_width(end, "current_link_width"));
    reading_set(out, METRIC_PCIE_GENERATION, NULL, read_generation(end, "current_link_speed"));
}
