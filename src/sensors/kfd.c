/* Who computes on an AMD card, from the kernel's compute driver. Any user may read this, unlike the
 * descriptors of other users' processes. */
#include "sensors/sysfs_card.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static unsigned long read_property(const char *properties, const char *name)
{
    const char *line = strstr(properties, name);
    return line ? strtoul(line + strlen(name), NULL, 10) : 0;
}

/* The driver's numbers for a card, with spaces between them. Each partition has its own, and gives
 * its number in place of the PCI function. */
static char *list_gpu_ids(const char *sysfs_root, const char *pci_address)
{
    struct buffer ids = {0};
    glob_t nodes = file_list(sysfs_root, "class/kfd/kfd/topology/nodes/*");
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        char properties[4096];
        char id[16];
        if (!file_read(nodes.gl_pathv[i], "properties", properties, sizeof properties) ||
            !file_read(nodes.gl_pathv[i], "gpu_id", id, sizeof id))
            continue;
        unsigned long location = read_property(properties, "\nlocation_id ");
        char slot[PCI_ADDRESS_SIZE];
        text_format(slot, sizeof slot, "%04lx:%02lx:%02lx.", read_property(properties, "\ndomain "),
                    location >> 8, location >> 3 & 0x1f);
        if (text_starts_with(pci_address, slot))
            buffer_add_item(&ids, " ", text_trim(id));
    }
    globfree(&nodes);
    return buffer_take(&ids);
}

static bool has_queue_on(const char *process_directory, const char *gpu_ids)
{
    bool found = false;
    glob_t queues = file_list(process_directory, "queues/*");
    for (size_t i = 0; i < queues.gl_pathc && !found; i++) {
        char id[16];
        found = file_read(queues.gl_pathv[i], "gpuid", id, sizeof id) &&
                text_has_word(gpu_ids, text_trim(id));
    }
    globfree(&queues);
    return found;
}

size_t kfd_count_computing(const char *sysfs_root, const char *pci_address)
{
    char *gpu_ids = list_gpu_ids(sysfs_root, pci_address);
    size_t count = 0;
    glob_t processes = file_list(sysfs_root, "class/kfd/kfd/proc/*");
    for (size_t i = 0; i < processes.gl_pathc; i++)
        count += has_queue_on(processes.gl_pathv[i], gpu_ids);
    globfree(&processes);
    free(gpu_ids);
    return count;
}
