#include "health/reason.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

const char *const health_names[] = {"healthy", "unknown", "degraded", "faulty", NULL};

const struct reason_info reason_table[REASON_COUNT] = {
    [REASON_WRONG_RESULT] = {"wrong_result", HEALTH_FAULTY,
                             "Take the card out of service and run `clvitals bench acceptance`. "
                             "Replace it, or if the driver was at fault, run `clvitals clear`."},
    [REASON_CARD_LOST] = {"card_lost", HEALTH_FAULTY,
                          "See the kernel's log (dmesg), then reset the card or restart the "
                          "machine. If it was removed on purpose, run `clvitals clear`."},
    [REASON_MISSING_GPUS] = {"missing_gpus", HEALTH_FAULTY,
                             "Compare lspci with `clvitals info`, whose problems may name a "
                             "driver; or correct health.expected_gpus."},
    [REASON_UNCORRECTABLE_ECC] = {"uncorrectable_ecc", HEALTH_FAULTY,
                                  "Reset the card, so that it stops using the bad memory. If "
                                  "errors return, replace it."},
    [REASON_REMAP_FAILED] = {"remap_failed", HEALTH_FAULTY,
                             "The card has no spare rows left there: replace it."},
    [REASON_HARDWARE_XID] =
        {"hardware_xid", HEALTH_FAULTY,
         "Reset the card or restart the machine, run `clvitals bench "
         "acceptance`, then `clvitals clear`. If it returns, replace the card."},
    [REASON_CHECK_FAILED] = {"check_failed", HEALTH_FAULTY,
                             "See the kernel's log (dmesg), reset the card or reload its driver, "
                             "and run `clvitals check` again."},
    [REASON_BELOW_BASELINE] = {"below_baseline", HEALTH_DEGRADED,
                               "Mend the cause and run the workload again. If the lower speed is "
                               "meant, run `clvitals baselines --reset`."},
    [REASON_BELOW_SIBLINGS] = {"below_siblings", HEALTH_DEGRADED,
                               "Compare its cooling, power limit, clocks and slot with those of "
                               "the other cards, and run the workload again."},
    [REASON_BELOW_CEILING] = {"below_ceiling", HEALTH_DEGRADED,
                              "Look at its cooling, power limit, clocks and slot, and run the "
                              "workload again."},
    [REASON_LINK_NARROWED] = {"link_narrowed", HEALTH_DEGRADED,
                              "Reseat the card and its riser, and see that the slot has as many "
                              "lanes as the card."},
    [REASON_THROTTLED] = {"throttled", HEALTH_DEGRADED,
                          "Look at the fans, the airflow, the inlet temperature and the power "
                          "supply."},
    [REASON_REMAP_PENDING] = {"remap_pending", HEALTH_DEGRADED,
                              "Reset the card when it is next idle."},
};

enum reason reason_of(const struct record *finding)
{
    size_t length = strcspn(finding->key, " ");
    enum reason reason = 0;
    while (reason < REASON_COUNT &&
           (strncmp(reason_table[reason].code, finding->key, length) != 0 ||
            reason_table[reason].code[length]))
        reason++;
    return reason;
}

bool reason_is_fault(const struct record *finding)
{
    enum reason reason = reason_of(finding);
    return reason < REASON_COUNT && reason_table[reason].status == HEALTH_FAULTY;
}

static void make_key(enum reason reason, const char *subject, char key[RECORD_KEY_SIZE])
{
    snprintf(key, RECORD_KEY_SIZE, "%s%s%s", reason_table[reason].code, subject[0] ? " " : "",
             subject);
}

const struct record *reason_find(const struct sighting *at, enum reason reason, const char *subject)
{
    char key[RECORD_KEY_SIZE];
    make_key(reason, subject, key);
    return ledger_find(at->ledger, at->device_id, RECORD_FINDING, key);
}

void reason_raise(const struct sighting *at, enum reason reason, const char *subject,
                  const char *format, ...)
{
    const struct record *old = reason_find(at, reason, subject);
    struct finding finding = {.since_ms = old ? old->finding.since_ms : (double)at->wall_ms};
    text_copy(finding.job_id, sizeof finding.job_id, at->job_id);
    va_list args;
    va_start(args, format);
    text_vformat(finding.message, sizeof finding.message, format, args);
    va_end(args);
    if (old && strcmp(old->finding.message, finding.message) == 0 &&
        strcmp(old->finding.job_id, finding.job_id) == 0)
        return;
    char key[RECORD_KEY_SIZE];
    make_key(reason, subject, key);
    ledger_edit(at->ledger, at->device_id, RECORD_FINDING, key)->finding = finding;
}

void reason_clear(const struct sighting *at, enum reason reason, const char *subject)
{
    ledger_erase(at->ledger, reason_find(at, reason, subject));
}

size_t reasons_dismiss(struct ledger *ledger, const char *device_id)
{
    size_t count = 0;
    LEDGER_EACH (record, ledger, device_id, RECORD_FINDING) {
        ledger_erase(ledger, record);
        count++;
    }
    LEDGER_EACH (record, ledger, device_id, RECORD_CHECK_STATE)
        if (record->check_state.strikes > 0)
            ledger_edit(ledger, record->device_id, RECORD_CHECK_STATE, "")->check_state.strikes = 0;
    return count;
}
