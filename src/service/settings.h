/* Everything that can be configured. config/clvitals.conf describes each setting. */
#pragma once

#include <stdbool.h>

enum owner_kind {
    OWNER_DAEMON,
    OWNER_PRIVATE,   /* a command has started it, and it ends with its last client */
    OWNER_INVENTORY, /* the same, but it only lists devices, and has no history */
};
extern const char *const owner_kind_names[];

/* Text is owned, and never NULL. Durations are in seconds. */
struct settings {
    char *listen;
    char *token_file;
    char *tls_certificate_file;
    char *tls_key_file;
    char *allowed_origins; /* with spaces between them */

    double probe_timeout_s;

    double sensor_interval_s;
    double peak_window_s;
    char *sysfs_root;
    char *proc_root;
    char *kernel_log; /* "" for none */
    bool processes;
    char *pod_logs_root; /* "" for none, as for the next two */
    char *kubelet_checkpoint;
    char *hpc_job_dir;
    bool dcgm_names;

    double queue_size;
    double max_parallel; /* 0 lets each job choose */
    char *default_device;
    double run_timeout_s;
    double stall_timeout_s;
    double schedule_s;    /* 0 for none */
    double deep_screen_s; /* likewise */

    char *system_dir;
    double history_size;
    double history_age_s;
    double readings_age_s;

    char *event_command; /* "" for none */
    double event_timeout_s;

    double expected_gpus;
    double tolerance;
    char *reference_file; /* "" for none */

    /* From the command line alone. A stem is a path that the history's files add suffixes to. */
    char *state_dir;      /* "" if there is none that can be written */
    char *state_stem;     /* likewise */
    char *system_stem;    /* the system's history, if it is not ours and is to be read; or "" */
    char *cache_dir;      /* for the drivers' compilers; or "" */
    bool names_state_dir; /* commands have to be told it, as it is none of the usual ones */
    bool try_contexts;
    enum owner_kind owner_kind;
};
