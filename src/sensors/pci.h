/* What the kernel knows of any vendor's card and of the machine. None of it reaches a GPU's driver
 * or wakes a card. A directory is a device's in sysfs. */
#pragma once

#include "model/device.h"
#include "model/problem.h"
#include "model/reading.h"

/* Whether the machine has a GPU of this vendor that a source could read, now or once a driver has
 * taken it: at boot, the driver may come after us. */
bool pci_has_gpu(const char *sysfs_root, enum pci_vendor vendor);

/* Adds a problem for each GPU whose driver no source can read. */
void pci_report_unsupported(const char *sysfs_root, struct problems *problems);

/* The name of the driver that has the device, or "". */
void pci_read_driver(const char *directory, char name[ID_SIZE]);

/* Whether the device is runtime-suspended. */
bool pci_is_asleep(const char *directory);

/* Adds the device's AER counters. */
void pci_read_errors(const char *directory, struct reading *out);

/* 1 in a virtual machine, 0 on bare metal, or NaN. */
double pci_read_guest(const char *sysfs_root, const char *proc_root);
