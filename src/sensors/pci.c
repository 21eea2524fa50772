#include "sensors/pci.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const unsupported_drivers[] = {"radeon", "nouveau", "NovaCore", NULL};
/* These hold a card for a virtual machine, so it is not the host's to read. */
static const char *const passthrough_drivers[] = {"vfio-pci", "pci-stub", "pciback", NULL};

void pci_read_driver(const char *directory, char name[ID_SIZE])
{
    char link[PATH_MAX];
    char target[PATH_MAX] = "";
    snprintf(link, sizeof link, "%s/driver", directory);
    text_copy(name, ID_SIZE, readlink(link, target, sizeof target - 1) > 0 ? basename(target) : "");
}

/* 0 unless the device is a display controller or an accelerator. */
static unsigned long read_gpu_vendor(const char *directory)
{
    char text[16];
    file_read(directory, "class", text, sizeof text);
    if (!text_starts_with(text, "0x03") && !text_starts_with(text, "0x12"))
        return 0;
    file_read(directory, "vendor", text, sizeof text);
    return strtoul(text, NULL, 16);
}

bool pci_has_gpu(const char *sysfs_root, enum pci_vendor vendor)
{
    bool found = false;
    glob_t paths = file_list(sysfs_root, "bus/pci/devices/*");
    for (size_t i = 0; i < paths.gl_pathc && !found; i++) {
        if (read_gpu_vendor(paths.gl_pathv[i]) != vendor)
            continue;
        char driver[ID_SIZE];
        pci_read_driver(paths.gl_pathv[i], driver);
        found = text_find(unsupported_drivers, driver) < 0 &&
                text_find(passthrough_drivers, driver) < 0;
    }
    globfree(&paths);
    return found;
}

void pci_report_unsupported(const char *sysfs_root, struct problems *problems)
{
    glob_t paths = file_list(sysfs_root, "bus/pci/devices/*");
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char driver[ID_SIZE];
        pci_read_driver(paths.gl_pathv[i], driver);
        if (text_find(unsupported_drivers, driver) >= 0)
            problems_add(problems, "unsupported_driver",
                         "To monitor it, bind it to amdgpu or to NVIDIA's own driver, if that "
                         "supports the card.",
                         "the card at %s is on the %s driver, whose sensors are not read",
                         basename(paths.gl_pathv[i]), driver);
    }
    globfree(&paths);
}

bool pci_is_asleep(const char *directory)
{
    char status[32];
    return file_read(directory, "power/runtime_status", status, sizeof status) &&
           text_starts_with(status, "suspend");
}

void pci_read_errors(const char *directory, struct reading *out)
{
    static const struct {
        const char *file;
        const char *total; /* the start of its last line */
        const char *label;
    } counters[] = {
        {"aer_dev_correctable", "TOTAL_ERR_COR ", "correctable"},
        {"aer_dev_nonfatal", "TOTAL_ERR_NONFATAL ", "nonfatal"},
        {"aer_dev_fatal", "TOTAL_ERR_FATAL ", "fatal"},
    };
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        char text[2048];
        double count = 0;
        file_read(directory, counters[i].file, text, sizeof text);
        const char *total = strstr(text, counters[i].total);
        if (total && text_to_number(total + strlen(counters[i].total), &count))
            reading_set(out, METRIC_PCIE_ERRORS, counters[i].label, count);
    }
}

double pci_read_guest(const char *sysfs_root, const char *proc_root)
{
    /* x86 has a flag for it, and the first processor's flags are enough. */
    char text[8192];
    file_read(proc_root, "cpuinfo", text, sizeof text);
    char *flags = text_starts_with(text, "flags") ? text : strstr(text, "\nflags");
    if (flags) {
        flags[1 + strcspn(flags + 1, "\n")] = '\0';
        return text_has_word(flags, "hypervisor");
    }
    static const char *const products[] = {"KVM", "QEMU", "VMware", "Virtual Machine", "OpenStack"};
    file_read(sysfs_root, "class/dmi/id/product_name", text, sizeof text);
    for (size_t i = 0; i < COUNT_OF(products); i++)
        if (text_starts_with(text, products[i]))
            return 1;
    return NAN;
}
