/* Everything that can be configured. config/clvitals.conf describes each setting. */
#pragma once

#include <stdbool.h>

/* Text is owned, and never NULL. Durations are in seconds. */
struct settings {
    char *listen;
    char *token_file;
    char *allowed_origins; /* with spaces between them */

    double probe_timeout_s;

    double sensor_interval_s;
    double peak_window_s;
    char *sysfs_root;
    char *proc_root;
    bool processes;
    bool dcgm_names;

    double queue_size;
    double max_parallel;
    char *default_device;
    double run_timeout_s;
    double stall_timeout_s;
    double history_size;

    /* From the command line alone. */
    char *state_dir; /* "" if there is none that can be written */
    bool try_contexts;
    bool is_daemon;
};
