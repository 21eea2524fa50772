/* One AMD, Intel or Mali card in the sampler. For src/sensors alone. */
#pragma once

#include "sensors/report.h"

enum sysfs_driver {
    DRIVER_AMDGPU,
    DRIVER_I915,
    DRIVER_XE,
    DRIVER_DEVFREQ, /* a Mali, or another GPU on a system's own chip */
};

enum {
    MAX_ENGINES = 8
};

/* One open context of a process, from the kernel's fdinfo. */
struct drm_client {
    double id;
    unsigned pid;
    double memory_bytes; /* in the card's own memory; NaN if the driver does not say */
    double shared_bytes; /* likewise, in the host's */
    size_t engine_count;
    struct drm_engine {
        char name[LABEL_SIZE];
        double busy;    /* nanoseconds or cycles, since the client began */
        double elapsed; /* the same unit's clock */
        double busy_cycles;
        double total_cycles;
        double capacity; /* how many engines the name stands for */
        double share;    /* busy since the last scan, from 0 to 1; NaN at the first */
    } engines[MAX_ENGINES];
};

struct drm_clients {
    struct drm_client *items;
    size_t count;
    bool complete; /* every process could be looked at */
    bool scanned;
    bool has_shares; /* there was a scan before this one */
};

struct sysfs_card {
    char key[ID_SIZE];
    char *directory; /* of the PCI device, or the devfreq device */
    enum sysfs_driver driver;
    bool present;
    bool asleep;
    bool has_switch;   /* of its own, between the slot and the GPU */
    bool was_readable; /* one of its main sensors has given a value */
    struct card_description description;

    struct reading slow; /* what is read now and then */
    int64_t slow_due_ms;
    struct reading errors; /* likewise, and at each fresh look */
    double energy_j;
    double energy_time_s;
    double power_w;
    struct drm_clients clients;
    struct drm_clients last_clients;
    struct sysfs_card *next;
};

/* Reads the card's files, and sets the report's reading, state and failure (sysfs_files.c). */
void sysfs_read(struct sysfs_card *card, const struct sampler_options *options,
                const struct look *look, struct card_report *report);

/* Adds amdgpu's counts of memory errors and bad pages (sysfs_ras.c). */
void sysfs_read_ras(const char *directory, struct reading *out);

/* The link to the card's slot (sysfs_link.c). The first finds it, and adds its greatest width and
 * generation; the second then adds the present ones. */
void sysfs_read_link_limits(struct sysfs_card *card, struct reading *out);
void sysfs_read_link(const struct sysfs_card *card, struct reading *out);

/* Looks through every process for the clients of the cards that are awake (fdinfo.c). */
void fdinfo_scan(struct sysfs_card *cards, const char *proc_root);

/* Reads the text of one fdinfo file, taken at this time. False if it is not a DRM client's. */
bool fdinfo_parse(char *text, double now_ns, struct drm_client *client);

/* Adds the utilisation and memory of the card as a whole, if every process could be seen. */
void fdinfo_add_totals(const struct drm_clients *clients, struct reading *out);
void fdinfo_add_processes(const struct drm_clients *clients, const char *proc_root,
                          struct card_report *report);

/* How many processes have kept one of the card's engines busy between the last two scans. */
size_t fdinfo_count_computing(const struct drm_clients *clients);

/* How many have a compute queue on an AMD card (kfd.c). */
size_t kfd_count_computing(const char *sysfs_root, const char *pci_address);
