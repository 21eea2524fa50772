/* The cards, their readings and their events: one sampler process for each source
 * (sensors/sources.h), kept running, and the kernel's log. */
#pragma once

#include "base/child.h"
#include "model/card.h"
#include "model/gpu_event.h"
#include "model/usage.h"
#include "model/xid_tally.h"
#include "sensors/kernel_log.h"
#include "service/settings.h"

struct sampler_link {
    struct monitor *monitor;
    enum source_id source;
    bool wanted; /* the machine has cards of this source */
    struct child *sampler;
    bool settled;   /* it has finished a round, or failed */
    bool succeeded; /* its latest round did, and is not stale */
    unsigned unopened_count;
    unsigned refused_count;
    uint64_t rounds;
    int64_t round_ms; /* when the latest round ended */
    int64_t xid_ms;   /* when its latest Xid came */
    double duration_s;
    char trouble[MESSAGE_SIZE];
    char tenant_trouble[MESSAGE_SIZE];
    unsigned failures; /* in a row */
    struct loop_timer retry;
};

enum log_state {
    LOG_UNUSED, /* it is switched off, or the machine has no cards */
    LOG_CATCHING_UP,
    LOG_FOLLOWED,
    LOG_UNREADABLE,
};

struct monitor {
    struct loop *loop;
    const struct settings *settings;
    /* A card is new, lost or back; its identity, driver or partition mode has changed; or the
     * problems have. */
    loop_callback *on_inventory_change;
    loop_callback *on_reading;
    void *context;

    struct sampler_link links[SOURCE_COUNT];
    struct card *cards;   /* a card that was once seen stays, unless it turns up in another slot */
    struct card *vacated; /* those that did, kept because others may still point at them */
    struct problems unsupported_cards;
    struct loop_timer detection;
    struct usage usage; /* empty unless sensors.processes is on */

    struct kernel_log log;
    enum log_state log_state;
    struct loop_timer log_timer;
    struct gpu_event_queue events;
    uint64_t events_added;
    uint64_t events_announced;
    struct xid_tally xids;

    char boot_id[UUID_SIZE];
    uint64_t checks_asked;
    bool stopped;
    struct loop_timer expiry;
    struct loop_timer pause; /* runs while the sensors are paused */
};

/* The first five members must be set. Starts the sources whose cards sysfs shows. */
void monitor_start(struct monitor *monitor);

/* Starts a source that was not known to be needed. */
void monitor_want(struct monitor *monitor, enum source_id source);

/* Whether each source has finished a round or failed, and the log's past events are queued. */
bool monitor_settled(const struct monitor *monitor);

const char *monitor_source_name(enum source_id source);

/* Adds the sources' problems. */
void monitor_report(const struct monitor *monitor, struct problems *problems);

/* Takes the oldest event that is waiting. on_reading is called when one arrives. */
bool monitor_take_event(struct monitor *monitor, struct gpu_event *event);

/* Cards that NVML counts but cannot open: those that have failed, and those that are not ours to
 * open, as in a container. */
unsigned monitor_unopened_count(const struct monitor *monitor);
unsigned monitor_refused_count(const struct monitor *monitor);

/* The kernel's id for this boot, or "". */
const char *monitor_boot_id(const struct monitor *monitor);

/* While this is on, card->computing_now is kept fresh, and on_reading is called when it changes. */
void monitor_guard(struct monitor *monitor, struct card *card, bool on);

/* Asks for a fresh look, which also queues the events that are pending. Returns the number that
 * card->answered_check will reach, or 0 if nothing can be asked. */
uint64_t monitor_check(struct monitor *monitor, const struct card *card);
/* The same after a test, with every error counter. */
uint64_t monitor_check_thoroughly(struct monitor *monitor, const struct card *card);

/* Starts or stops adding quick readings to card->conditions. */
void monitor_record(struct monitor *monitor, struct card *card, bool on);

/* Ends the samplers for this long, in place of any earlier pause. 0 starts them again now. The
 * log is still read, as it holds no driver. */
void monitor_pause(struct monitor *monitor, int64_t duration_ms);

void monitor_stop(struct monitor *monitor);
bool monitor_has_children(const struct monitor *monitor);
void monitor_free(struct monitor *monitor);
