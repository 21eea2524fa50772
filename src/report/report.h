/* The evidence on some cards, for their vendor. It is gathered as JSON, first from the owner's
 * memory and then from the history, and written out from that JSON alone. */
#pragma once

#include "health/inputs.h"
#include "report/document.h"

/* gather.c */

/* All that memory has on some cards, which may have been pulled. `holders` points to a JSON array
 * of their holders in the ledger, or to NULL for all; afterwards it has one for each of the
 * report's cards. The caller deletes both trees. */
cJSON *report_gather(const struct health_inputs *inputs, cJSON **holders);

/* Adds to a card's entry those of a job's results that speak against it. */
void report_add_results(cJSON *card, const cJSON *job);

/* The event that began a card's gravest reason, or else its latest reason; or NULL. */
const cJSON *report_find_fault(const cJSON *card);

/* write.c */

/* Writes what a command has added to a report, before the rest. */
typedef void report_preface(struct document *document, const cJSON *report);

/* The whole text, which the caller frees. The preface may be NULL. */
char *report_print(const cJSON *report, enum format format, int width, report_preface *preface);

/* write_readings.c */
void report_write_readings(struct document *document, const cJSON *readings);
