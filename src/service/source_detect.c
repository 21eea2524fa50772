#include "service/source_detect.h"

#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>

/* By vendor and class, not by driver: at boot, the card's driver may come after us. */
unsigned source_detect(const char *sysfs_root)
{
    unsigned sources = 0;
    glob_t paths = file_list(sysfs_root, "bus/pci/devices/*");
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char text[16];
        file_read(paths.gl_pathv[i], "class", text, sizeof text);
        if (!text_starts_with(text, "0x03") && !text_starts_with(text, "0x12"))
            continue; /* neither a display controller nor an accelerator */
        file_read(paths.gl_pathv[i], "vendor", text, sizeof text);
        unsigned long vendor = strtoul(text, NULL, 16);
        if (vendor == VENDOR_NVIDIA || vendor == VENDOR_AMD || vendor == VENDOR_INTEL)
            sources |= 1U << (vendor == VENDOR_NVIDIA ? SOURCE_NVML : SOURCE_SYSFS);
    }
    globfree(&paths);
    paths = file_list(sysfs_root, mali_pattern);
    if (paths.gl_pathc)
        sources |= 1U << SOURCE_SYSFS;
    globfree(&paths);
    return sources;
}
