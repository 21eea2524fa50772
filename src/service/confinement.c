#include "service/confinement.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/mem.h"
#include "sensors/pci.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const masks[] = {"CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                                    "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                    "ZE_AFFINITY_MASK"};

static const struct device_files {
    const char *driver;
    const char *control; /* is there if the driver's device files are meant to be */
    const char *pattern; /* under /dev, one for each card */
} device_files[] = {
    {"nvidia", "/dev/nvidiactl", "nvidia[0-9]*"},
    {"amdgpu", "/dev/kfd", "dri/renderD*"},
    {"i915", "/dev/dri", "dri/renderD*"},
    {"xe", "/dev/dri", "dri/renderD*"},
};

static size_t count_cards(const char *sysfs_root, const char *driver)
{
    size_t count = 0;
    glob_t devices = file_list(sysfs_root, "bus/pci/devices/*");
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        char name[ID_SIZE];
        pci_read_driver(devices.gl_pathv[i], name);
        count += strcmp(name, driver) == 0;
    }
    globfree(&devices);
    return count;
}

/* A device cgroup refuses access() as it does open(). */
static void add_hidden_files(struct buffer *text, const struct device_files *files,
                             const char *sysfs_root)
{
    if (access(files->control, F_OK) != 0)
        return;
    struct buffer open = {0};
    size_t count = 0;
    glob_t paths = file_list("/dev", files->pattern);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        if (access(paths.gl_pathv[i], R_OK | W_OK) == 0) {
            buffer_add_item(&open, ",", paths.gl_pathv[i]);
            count++;
        }
    }
    globfree(&paths);
    if (count < count_cards(sysfs_root, files->driver)) {
        buffer_add_item(text, " ", files->driver);
        buffer_printf(text, "=%s", buffer_text(&open));
    }
    buffer_free(&open);
}

char *confinement_describe(const char *sysfs_root)
{
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(masks); i++) {
        const char *value = getenv(masks[i]);
        if (value) {
            buffer_add_item(&text, " ", masks[i]);
            buffer_printf(&text, "=%s", value);
        }
    }
    for (size_t i = 0; i < COUNT_OF(device_files); i++)
        add_hidden_files(&text, &device_files[i], sysfs_root);
    return buffer_take(&text);
}
