/* One source's sampler: starting it, replacing it, and taking in what it says. For the monitor. */
#pragma once

#include "sensors/protocol.h"
#include "service/monitor.h"

/* Unless there is one, or none is wanted now. The context is the link. */
void sampler_link_start(void *context);

/* Sends an order about a card. False if there is no sampler to take it. */
bool sampler_link_send(struct sampler_link *link, enum sampler_order type, const struct card *card,
                       struct card_order order);

/* How long a reading counts as current. */
int64_t sampler_link_lifetime_ms(const struct monitor *monitor);
