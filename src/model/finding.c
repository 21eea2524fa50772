#include "model/finding.h"

#include <math.h>

/* The history stores these names, so none may change. */
const char *const reason_codes[] = {
    [REASON_WRONG_RESULT] = "wrong_result",
    [REASON_CARD_LOST] = "card_lost",
    [REASON_MISSING_GPUS] = "missing_gpus",
    [REASON_REMAP_FAILED] = "remap_failed",
    [REASON_MEMORY_WORN_OUT] = "memory_worn_out",
    [REASON_UNCORRECTABLE_ECC] = "uncorrectable_ecc",
    [REASON_HARDWARE_XID] = "hardware_xid",
    [REASON_RESET_FAILED] = "reset_failed",
    [REASON_RESET_REQUIRED] = "reset_required",
    [REASON_CARD_UNREADABLE] = "card_unreadable",
    [REASON_SWITCH_ERROR] = "switch_error",
    [REASON_FABRIC_FAILED] = "fabric_failed",
    [REASON_NVLINK_DOWN] = "nvlink_down",
    [REASON_CHECK_FAILED] = "check_failed",
    [REASON_MARKED] = "marked",
    [REASON_THROTTLED] = "throttled",
    [REASON_POWER_CAP_STUCK] = "power_cap_stuck",
    [REASON_LINK_NARROWED] = "link_narrowed",
    [REASON_LINK_SLOW] = "link_slow",
    [REASON_LINK_ERRORS] = "link_errors",
    [REASON_NVLINK_ERRORS] = "nvlink_errors",
    [REASON_FABRIC_DEGRADED] = "fabric_degraded",
    [REASON_SLOW_COMPUTE_UNIT] = "slow_compute_unit",
    [REASON_BELOW_BASELINE] = "below_baseline",
    [REASON_BELOW_SIBLINGS] = "below_siblings",
    [REASON_BELOW_REFERENCE] = "below_reference",
    [REASON_BELOW_CEILING] = "below_ceiling",
    [REASON_REMAP_PENDING] = "remap_pending",
    [REASON_RESET_ADVISED] = "reset_advised",
    [REASON_INFOROM_CORRUPT] = "inforom_corrupt",
    [REASON_SPARE_ROWS_LOW] = "spare_rows_low",
    [REASON_CORRECTED_ERRORS] = "corrected_errors",
    [REASON_REPEATED_ERRORS] = "repeated_errors",
    [REASON_HISTORY_UNREADABLE] = "history_unreadable",
    [REASON_HISTORY_UNWRITABLE] = "history_unwritable",
    [REASON_REFERENCE_UNREADABLE] = "reference_unreadable",
    [REASON_PAUSED] = "paused",
    [REASON_COUNT] = NULL,
};

const char *const action_names[] = {"none",   "watch",         "inspect", "reset",
                                    "reboot", "change_driver", "replace", NULL};

const char *const cause_names[] = {
    [CAUSE_NONE] = "none",
    [CAUSE_NO_SENSORS] = "no_sensors",
    [CAUSE_SHARED_CPU] = "shared_cpu",
    [CAUSE_THERMAL] = "thermal",
    [CAUSE_POWER_BRAKE] = "power_brake",
    [CAUSE_HARDWARE_SLOWDOWN] = "hardware_slowdown",
    [CAUSE_POWER_CAP] = "power_cap",
    [CAUSE_CLOCK_SETTING] = "clock_setting",
    [CAUSE_LOW_CLOCK] = "low_clock",
    [CAUSE_LOW_MEMORY_CLOCK] = "low_memory_clock",
    [CAUSE_LINK_WIDTH] = "link_width",
    [CAUSE_LINK_GENERATION] = "link_generation",
    [CAUSE_COMPUTE_UNIT] = "compute_unit",
    [CAUSE_COMPILER] = "compiler",
    [CAUSE_UNCLEAR] = "unclear",
    NULL,
};

struct cause cause_none(void)
{
    return (struct cause){.kind = CAUSE_NONE, .value = NAN, .most = NAN};
}

struct evidence evidence_none(void)
{
    return (struct evidence){.value = NAN, .limit = NAN, .ratio = NAN, .cause = cause_none()};
}
