/* What a sampler knows of the machine's tenants, whichever source reads the cards: whose each
 * process is, and to whom each card is allotted. For src/sensors alone. */
#pragma once

#include "sensors/sources.h"

/* It lasts as long as its process, and so must the options. */
struct roster *roster_new(const struct sampler_options *options);

/* Before a look: reads what is due, and for a round says in the summary what cannot be read. */
void roster_refresh(struct roster *roster, const struct look *look, struct round_summary *summary);

/* Counts the pods that the card is allotted to, and with sensors.processes, adds its tenants. */
void roster_complete(struct roster *roster, const struct look *look, struct card_report *report);
