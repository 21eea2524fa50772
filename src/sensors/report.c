#include "sensors/report.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"
#include "sensors/roster.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct card_report report_new(const struct look *look, const char *key)
{
    struct card_report report = {
        .state = CARD_DOWN, .look = look->number, .users = {.computing = NAN, .drawing = NAN}};
    text_copy(report.key, sizeof report.key, key);
    return report;
}

void report_add_process(struct card_report *report, const char *proc_root, struct process process)
{
    char path[ID_SIZE];
    char name[ID_SIZE];
    snprintf(path, sizeof path, "%u/comm", process.pid);
    file_read(proc_root, path, name, sizeof name);
    text_copy(process.name, sizeof process.name, name);
    process_list_add(&report->processes, &process);
}

void report_send(struct card_report *report, const struct look *look)
{
    if (report->state != CARD_UP)
        reading_free(&report->reading);
    roster_complete(look->roster, look, report);
    if (look->kind == LOOK_GUARD) {
        /* A pod that has been given the card is about to compute on it. */
        struct computing_count computing = {.count = report->users.computing +
                                                     fmax(report->users.allotted, 0)};
        memcpy(computing.key, report->key, ID_SIZE);
        parent_send(protocol_encode_computing(&computing));
    } else if (look->kind == LOOK_WATCH) {
        parent_send(protocol_encode_conditions(report));
    } else {
        parent_send(protocol_encode_card(report));
    }
    card_report_free(report);
}

_Noreturn void report_failure(const struct error *error)
{
    parent_send(protocol_encode_failure(error->message));
    parent_leave();
}

int64_t report_period_ms(const struct sampler_options *options, int64_t period_ms)
{
    return period_ms * MIN(options->interval_ms, 1000) / 1000;
}
