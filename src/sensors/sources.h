/* The table of the sources that list cards and read them. Each runs in a sampler process, since
 * its calls reach a driver and can hang. Two more add to the cards of both: pci.h, kernel_log.h. */
#pragma once

#include "sensors/protocol.h"

enum look_kind {
    LOOK_ROUND, /* every card, and whatever is due */
    LOOK_FRESH, /* one card, with what the busy guard and a verdict need */
    LOOK_WATCH, /* one card's clocks, temperature, power, throttling and link */
    LOOK_GUARD, /* how many processes compute on one card */
};

struct look {
    enum look_kind kind;
    const char *key;  /* NULL for a round */
    uint64_t number;  /* of a fresh look */
    bool is_thorough; /* that look also reads the error counters that are seldom read */
    int64_t now_ms;
    struct roster *roster; /* for report_send() */
};

struct source {
    const char *name;
    const char *hint; /* for when it fails */
    /* Whether sysfs shows a card for it. It reaches no driver, so the monitor may call it. */
    bool (*detect)(const char *sysfs_root);
    /* Returns its state, or NULL. The options outlive it. */
    void *(*open)(const struct sampler_options *options, struct error *error);
    /* Sends what the look asks for, and for a round fills in the summary. */
    void (*sample)(void *state, const struct look *look, struct round_summary *summary);
};
extern const struct source *const sources[SOURCE_COUNT];

extern const struct source nvml_source;
extern const struct source sysfs_source;
