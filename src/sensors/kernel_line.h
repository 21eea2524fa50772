/* The lines of the kernel's log that are about GPUs. */
#pragma once

#include "model/gpu_event.h"

/* Where a line stands in the log. */
struct kernel_stamp {
    uint64_t sequence; /* the kernel's sequence number + 1; 0 if the line has none */
    int64_t uptime_ms; /* negative if the line has no time */
};

/* Reads a record of /dev/kmsg, or a line as dmesg prints it. False unless it is the kernel's own
 * report of a GPU event. The event's time and sequence are left for the caller to work out. */
bool kernel_line_parse(const char *line, bool show_processes, struct gpu_event *event,
                       struct kernel_stamp *stamp);

/* False unless it is the line in which NVIDIA's driver says which card is at an address. */
bool kernel_line_parse_uuid(const char *line, char pci_address[PCI_ADDRESS_SIZE],
                            char uuid[UUID_SIZE]);
