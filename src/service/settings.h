/* Everything that can be configured. config/clvitals.conf describes each setting. */
#pragma once

#include <stdbool.h>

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
    bool dcgm_names;

    double queue_size;
    double max_parallel;
    char *default_device;
    double run_timeout_s;
    double stall_timeout_s;
    double schedule_s; /* 0 for none */

    char *system_dir;
    double history_size;
    double history_age_s;

    double expected_gpus;
    double tolerance;

    /* From the command line alone. */
    char *state_dir;        /* "" if there is none that can be written */
    char *history_name;     /* of the file in it */
    char *daemon_state_dir; /* the system's, if it is not ours and is to be read; or "" */
    char *cache_dir;        /* for the drivers' compilers; or "" */
    bool uses_history;
    bool try_contexts;
    bool is_daemon;
};
