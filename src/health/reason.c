#include "health/reason.h"

#include "base/mem.h"

const char *const health_names[] = {"healthy", "unknown", "degraded", "faulty", NULL};

const struct reason_info reason_table[REASON_COUNT] = {
    [REASON_WRONG_RESULT] = {.status = HEALTH_FAULTY,
                             .steps = {ACTION_INSPECT, ACTION_REPLACE},
                             .what_key = "workload",
                             .value_key = "seed",
                             .advice = "Keep work off the card: a later pass proves nothing."},
    [REASON_CARD_LOST] = {.status = HEALTH_FAULTY,
                          .steps = {ACTION_REBOOT, ACTION_INSPECT},
                          .is_state = true,
                          .value_key = "cards",
                          .advice = "See the kernel's log (dmesg). If a restart has not helped, "
                                    "reseat the card and look at its power cables."},
    [REASON_MISSING_GPUS] = {.status = HEALTH_FAULTY,
                             .steps = {ACTION_INSPECT},
                             .value_key = "gpus",
                             .limit_key = "expected_gpus",
                             .advice = "Compare lspci with `clvitals info`, whose problems may "
                                       "name a driver; or correct health.expected_gpus."},
    [REASON_REMAP_FAILED] = {.status = HEALTH_FAULTY,
                             .steps = {ACTION_REPLACE},
                             .what_key = "reading",
                             .value_key = "value",
                             .advice = "The card has no spare rows left there."},
    [REASON_MEMORY_WORN_OUT] = {.status = HEALTH_FAULTY,
                                .steps = {ACTION_REPLACE},
                                .what_key = "reading",
                                .value_key = "value",
                                .limit_key = "limit",
                                .advice = "Its memory is past repair."},
    [REASON_UNCORRECTABLE_ECC] = {.status = HEALTH_FAULTY,
                                  .steps = {ACTION_RESET, ACTION_REPLACE},
                                  .is_state = true,
                                  .what_key = "reading",
                                  .value_key = "errors"},
    [REASON_HARDWARE_XID] = {.status = HEALTH_FAULTY,
                             .steps = {ACTION_RESET, ACTION_REBOOT, ACTION_REPLACE},
                             .value_key = "xid"},
    [REASON_RESET_FAILED] = {.status = HEALTH_FAULTY, .steps = {ACTION_REBOOT, ACTION_REPLACE}},
    [REASON_RESET_REQUIRED] = {.status = HEALTH_FAULTY,
                               .steps = {ACTION_RESET, ACTION_REBOOT, ACTION_REPLACE},
                               .is_state = true,
                               .value_key = "recovery_action"},
    [REASON_CARD_UNREADABLE] = {.status = HEALTH_FAULTY,
                                .steps = {ACTION_RESET, ACTION_REBOOT},
                                .is_state = true,
                                .advice = "See the kernel's log (dmesg)."},
    [REASON_SWITCH_ERROR] = {.status = HEALTH_FAULTY,
                             .steps = {ACTION_REBOOT, ACTION_REPLACE},
                             .what_key = "pci_address",
                             .value_key = "sxid",
                             .advice = "See the fabric manager's log."},
    [REASON_FABRIC_FAILED] = {.status = HEALTH_FAULTY,
                              .steps = {ACTION_RESET, ACTION_REBOOT},
                              .is_state = true,
                              .what_key = "reading",
                              .value_key = "value",
                              .advice = "See the fabric manager's log, and restart it."},
    [REASON_NVLINK_DOWN] = {.status = HEALTH_FAULTY,
                            .steps = {ACTION_RESET, ACTION_INSPECT},
                            .is_state = true,
                            .value_key = "links_up",
                            .limit_key = "expected_links",
                            .advice = "If the card has a bridge, see that it is seated."},
    [REASON_CHECK_FAILED] = {.status = HEALTH_FAULTY,
                             .steps = {ACTION_RESET, ACTION_REBOOT, ACTION_REPLACE},
                             .what_key = "workload",
                             .value_key = "failures",
                             .advice = "See the kernel's log (dmesg)."},
    [REASON_MARKED] = {.status = HEALTH_FAULTY, .steps = {ACTION_INSPECT}, .what_key = "by"},
    [REASON_THROTTLED] = {.status = HEALTH_DEGRADED,
                          .steps = {ACTION_INSPECT},
                          .what_key = "workload",
                          .advice = "Look at the fans, the airflow, the inlet temperature and "
                                    "the power supply."},
    [REASON_POWER_CAP_STUCK] = {.status = HEALTH_DEGRADED,
                                .steps = {ACTION_REBOOT},
                                .what_key = "workload",
                                .limit_key = "power_limit_watts",
                                .advice = "Look at its power limit and its power cables."},
    [REASON_LINK_NARROWED] = {.status = HEALTH_DEGRADED,
                              .steps = {ACTION_INSPECT},
                              .is_of_slot = true,
                              .value_key = "lanes",
                              .limit_key = "expected_lanes",
                              .advice = "Reseat the card and its riser."},
    [REASON_LINK_SLOW] = {.status = HEALTH_DEGRADED,
                          .steps = {ACTION_INSPECT},
                          .is_of_slot = true,
                          .value_key = "generation",
                          .limit_key = "expected_generation",
                          .advice = "Reseat the card and its riser, and look at the slot's "
                                    "settings in the firmware."},
    [REASON_LINK_ERRORS] = {.status = HEALTH_DEGRADED,
                            .steps = {ACTION_INSPECT},
                            .is_of_slot = true,
                            .what_key = "reading",
                            .value_key = "errors",
                            .limit_key = "limit",
                            .advice = "Reseat the card and its riser."},
    [REASON_NVLINK_ERRORS] = {.status = HEALTH_DEGRADED,
                              .steps = {ACTION_INSPECT},
                              .what_key = "reading",
                              .value_key = "errors",
                              .limit_key = "limit",
                              .advice = "Reseat the card and any bridge."},
    [REASON_FABRIC_DEGRADED] = {.status = HEALTH_DEGRADED,
                                .steps = {ACTION_INSPECT},
                                .what_key = "reading",
                                .value_key = "value",
                                .advice = "See the fabric manager's log."},
    [REASON_SLOW_COMPUTE_UNIT] = {.status = HEALTH_DEGRADED,
                                  .steps = {ACTION_INSPECT},
                                  .what_key = "workload",
                                  .value_key = "compute_unit",
                                  .limit_key = "slow_units",
                                  .advice = "If a reset does not cure it, return the card."},
    [REASON_BELOW_BASELINE] = {.status = HEALTH_DEGRADED,
                               .steps = {ACTION_INSPECT},
                               .what_key = "workload",
                               .value_key = "value",
                               .limit_key = "baseline",
                               .advice = "Mend the cause."},
    [REASON_BELOW_SIBLINGS] = {.status = HEALTH_DEGRADED,
                               .steps = {ACTION_INSPECT},
                               .what_key = "workload",
                               .value_key = "value",
                               .limit_key = "like_cards",
                               .advice = "Compare its cooling, clocks and slot with those of the "
                                         "other cards."},
    [REASON_BELOW_REFERENCE] = {.status = HEALTH_DEGRADED,
                                .steps = {ACTION_INSPECT},
                                .what_key = "workload",
                                .value_key = "value",
                                .limit_key = "reference",
                                .advice =
                                    "Compare its cooling, power limit, clocks and driver with "
                                    "those of the machine that health.reference_file is from."},
    [REASON_BELOW_CEILING] = {.status = HEALTH_DEGRADED,
                              .steps = {ACTION_INSPECT},
                              .what_key = "workload",
                              .value_key = "value",
                              .limit_key = "ceiling",
                              .advice = "Look at its cooling, power limit, clocks and slot."},
    [REASON_REMAP_PENDING] = {.status = HEALTH_DEGRADED,
                              .steps = {ACTION_RESET},
                              .what_key = "reading",
                              .value_key = "value",
                              .advice = "This can wait until the card is idle."},
    [REASON_RESET_ADVISED] = {.status = HEALTH_DEGRADED,
                              .steps = {ACTION_RESET},
                              .value_key = "recovery_action",
                              .advice = "Let its work end first."},
    [REASON_INFOROM_CORRUPT] = {.status = HEALTH_DEGRADED,
                                .steps = {ACTION_INSPECT},
                                .what_key = "reading",
                                .value_key = "value",
                                .advice = "Its counts of errors cannot be trusted; ask its vendor "
                                          "to repair the InfoROM."},
    [REASON_SPARE_ROWS_LOW] = {.status = HEALTH_DEGRADED,
                               .steps = {ACTION_WATCH},
                               .what_key = "reading",
                               .value_key = "banks",
                               .advice = "The next bad row there cannot be remapped."},
    [REASON_CORRECTED_ERRORS] = {.status = HEALTH_DEGRADED,
                                 .steps = {ACTION_WATCH},
                                 .what_key = "reading",
                                 .value_key = "errors",
                                 .limit_key = "limit",
                                 .advice = "Its results are still right."},
    [REASON_REPEATED_ERRORS] = {.status = HEALTH_DEGRADED,
                                .steps = {ACTION_INSPECT},
                                .what_key = "error",
                                .value_key = "count",
                                .limit_key = "limit",
                                .advice = "See whether one program causes them all."},
    [REASON_HISTORY_UNREADABLE] = {.status = HEALTH_UNKNOWN,
                                   .steps = {ACTION_INSPECT},
                                   .advice = "See the problems at /devices, or the daemon's log."},
    [REASON_HISTORY_UNWRITABLE] = {.status = HEALTH_UNKNOWN,
                                   .steps = {ACTION_INSPECT},
                                   .advice = "See the problems at /devices, or the daemon's log."},
    [REASON_REFERENCE_UNREADABLE] = {.status = HEALTH_UNKNOWN,
                                     .steps = {ACTION_INSPECT},
                                     .advice =
                                         "Mend the file or the setting, and reload the daemon."},
    [REASON_PAUSED] = {.status = HEALTH_UNKNOWN,
                       .steps = {ACTION_NONE},
                       .advice = "No card is watched until the pause ends."},
};

bool reason_is_slowness(enum reason reason)
{
    return reason == REASON_BELOW_BASELINE || reason == REASON_BELOW_SIBLINGS ||
           reason == REASON_BELOW_REFERENCE || reason == REASON_BELOW_CEILING;
}

bool reason_is_of_listing(enum reason reason)
{
    return reason_is_slowness(reason) || reason == REASON_SLOW_COMPUTE_UNIT ||
           reason == REASON_CHECK_FAILED;
}

enum action reason_escalate(enum reason reason, enum action usual, enum action tried)
{
    const enum action *steps = reason_table[reason].steps;
    size_t at = 0;
    while (at < MAX_STEPS && steps[at] != tried)
        at++;
    /* An Xid's own action, or a diagnosis, is none of the usual steps. What is to be inspected,
     * such as a power cable, is not the card's fault however often it comes back. */
    if (at == MAX_STEPS)
        return tried == ACTION_INSPECT ? usual : ACTION_REPLACE;
    enum action next = at + 1 < MAX_STEPS && steps[at + 1] ? steps[at + 1] : tried;
    return usual == steps[0] ? next : MAX(next, usual);
}

static bool explains_slowness(enum reason cause, enum cause_kind seen)
{
    switch (cause) {
    case REASON_THROTTLED:
        return seen == CAUSE_THERMAL || seen == CAUSE_POWER_BRAKE ||
               seen == CAUSE_HARDWARE_SLOWDOWN;
    case REASON_POWER_CAP_STUCK:
        return seen == CAUSE_POWER_CAP;
    case REASON_LINK_NARROWED:
    case REASON_LINK_SLOW:
        return seen == CAUSE_LINK_WIDTH || seen == CAUSE_LINK_GENERATION;
    default:
        return reason_is_slowness(cause);
    }
}

/* These only say that the card does not work, and not why. */
static bool is_breakdown(enum reason reason)
{
    return reason == REASON_RESET_REQUIRED || reason == REASON_RESET_ADVISED ||
           reason == REASON_CARD_UNREADABLE || reason == REASON_CHECK_FAILED;
}

/* The list ends with 0. */
static bool is_xid_among(const struct finding *finding, const double *codes)
{
    while (*codes != 0 && *codes != finding->evidence.value)
        codes++;
    return finding->reason == REASON_HARDWARE_XID && *codes != 0;
}

static bool is_memory_xid(const struct finding *finding)
{
    return is_xid_among(finding, (const double[]){48, 64, 95, 140, 0});
}

static bool is_nvlink_xid(const struct finding *finding)
{
    return is_xid_among(finding, (const double[]){74, 144, 145, 146, 147, 148, 149, 150, 155, 0});
}

static bool is_nvlink_trouble(enum reason reason)
{
    return reason == REASON_NVLINK_DOWN || reason == REASON_NVLINK_ERRORS ||
           reason == REASON_FABRIC_DEGRADED;
}

bool reason_explains(const struct finding *cause, const struct finding *effect)
{
    if (reason_is_slowness(effect->reason))
        return explains_slowness(cause->reason, effect->evidence.cause.kind);
    switch (cause->reason) {
    case REASON_CARD_LOST:
        return is_breakdown(effect->reason) || effect->reason == REASON_RESET_FAILED ||
               (effect->reason == REASON_HARDWARE_XID && effect->evidence.value == 79);
    case REASON_REMAP_FAILED:
    case REASON_MEMORY_WORN_OUT:
    case REASON_UNCORRECTABLE_ECC:
        return is_memory_xid(effect) || effect->reason == REASON_UNCORRECTABLE_ECC ||
               effect->reason == REASON_REMAP_PENDING || effect->reason == REASON_SPARE_ROWS_LOW ||
               effect->reason == REASON_RESET_REQUIRED || effect->reason == REASON_RESET_ADVISED;
    case REASON_HARDWARE_XID:
        return is_breakdown(effect->reason) ||
               (is_memory_xid(cause) && effect->reason == REASON_REMAP_PENDING) ||
               (is_nvlink_xid(cause) && is_nvlink_trouble(effect->reason));
    case REASON_RESET_FAILED:
    case REASON_RESET_REQUIRED:
    case REASON_CARD_UNREADABLE:
        return is_breakdown(effect->reason);
    case REASON_FABRIC_FAILED:
    case REASON_NVLINK_DOWN:
        return is_nvlink_trouble(effect->reason);
    case REASON_LINK_NARROWED:
    case REASON_LINK_SLOW:
        return effect->reason == REASON_LINK_SLOW || effect->reason == REASON_LINK_ERRORS;
    case REASON_REMAP_PENDING:
        return effect->reason == REASON_RESET_ADVISED;
    default:
        return false;
    }
}
