/* What the monitor's files offer each other. */
#pragma once

#include "sensors/protocol.h"
#include "service/monitor.h"

/* monitor_cards.c: which cards there are. */

struct card *monitor_find_card(const struct monitor *monitor, const char *key);

/* Takes in a report, and returns whether the inventory has changed. */
bool monitor_take_report(struct sampler_link *link, struct card_report *report);

/* At the end of a round, marks the cards that it left out as lost. Returns whether any was new. */
bool monitor_mark_unheard(struct sampler_link *link);

/* monitor_events.c: the events from NVML and from the kernel's log. */

/* Opens the log, or tries again, and reads it from then on. */
void monitor_follow_log(struct monitor *monitor);

/* Takes in what is new in the log now. */
void monitor_read_log(struct monitor *monitor);

void monitor_take_nvml_xid(struct monitor *monitor, const struct xid_notice *xid);
