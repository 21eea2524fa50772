/* What the sources share in a sampler process. For src/sensors alone. */
#pragma once

#include "base/parent.h"
#include "sensors/sources.h"

/* Starts the report that answers a look, with nothing known. */
struct card_report report_new(const struct look *look, const char *key);

/* Adds a process, with its name. Its tenant is found when the report is sent. */
void report_add_process(struct card_report *report, const char *proc_root, struct process process);

/* Sends as much of a report as the look asked for, and frees it. */
void report_send(struct card_report *report, const struct look *look);

/* Tells the monitor that the source cannot be used, and exits. The monitor starts another. */
_Noreturn void report_failure(const struct error *error);

/* The time between slow readings. It is given for an interval of a second or more, and shrinks in
 * proportion to a shorter one. */
int64_t report_period_ms(const struct sampler_options *options, int64_t period_ms);
