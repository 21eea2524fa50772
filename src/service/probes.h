/* Asks every driver for its devices, each in a process of its own and all at once (ocl/probe.h). */
#pragma once

#include "model/inventory.h"
#include "service/drivers.h"
#include "service/settings.h"

struct probes {
    struct loop *loop;
    const struct settings *settings;
    loop_callback *on_change; /* a driver has answered, failed or become wedged */
    void *context;

    struct driver *drivers;
    struct problems problems;
    bool is_asking_again;
    struct driver *new_drivers; /* their answers so far; the old ones stand meanwhile */
};

/* The first four members must be set. */
void probes_start(struct probes *probes);

/* Asks all drivers afresh. False if it cannot now, because a probe is still running. */
bool probes_ask_again(struct probes *probes);
/* Lets go of the drivers, but for those that have yet to give their first answer. */
void probes_stop_asking_again(struct probes *probes);

/* Once all have answered again, their answers can take the place of the old ones. Those are
 * returned, for drivers_free() when nothing points to them any more. */
bool probes_have_new_answers(const struct probes *probes);
struct driver *probes_take_new_answers(struct probes *probes);

/* Whether an installed driver listed no device. */
bool probes_found_empty_driver(const struct probes *probes);

/* Whether every driver has answered or been given up on. */
bool probes_settled(const struct probes *probes);

/* Adds what is known so far, and a problem for each driver that is broken, empty or silent. */
void probes_report(const struct probes *probes, struct inventory *inventory);

/* A command is likely to want a run at once, so in a private owner the process that has listed a
 * driver's devices waits a moment to become an engine. This gives it to the caller; NULL if there
 * is none. */
struct child *probes_take_spare(struct probes *probes, const char *library);

void probes_stop(struct probes *probes);
bool probes_have_children(const struct probes *probes);
void probes_free(struct probes *probes);
