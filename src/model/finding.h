/* A finding: one reason that is held against a card, a slot or the machine, with its evidence. */
#pragma once

#include "model/job.h"

/* The gravest first, and among equals a cause before its effects. */
enum reason {
    REASON_WRONG_RESULT,
    REASON_CARD_LOST,
    REASON_MISSING_GPUS,
    REASON_REMAP_FAILED,
    REASON_MEMORY_WORN_OUT,
    REASON_UNCORRECTABLE_ECC,
    REASON_HARDWARE_XID,
    REASON_RESET_FAILED,
    REASON_RESET_REQUIRED,
    REASON_CARD_UNREADABLE,
    REASON_SWITCH_ERROR,
    REASON_FABRIC_FAILED,
    REASON_NVLINK_DOWN,
    REASON_CHECK_FAILED,
    REASON_MARKED,
    REASON_THROTTLED,
    REASON_POWER_CAP_STUCK,
    REASON_LINK_NARROWED,
    REASON_LINK_SLOW,
    REASON_LINK_ERRORS,
    REASON_NVLINK_ERRORS,
    REASON_FABRIC_DEGRADED,
    REASON_SLOW_COMPUTE_UNIT,
    REASON_BELOW_BASELINE,
    REASON_BELOW_SIBLINGS,
    REASON_BELOW_REFERENCE,
    REASON_BELOW_CEILING,
    REASON_REMAP_PENDING,
    REASON_RESET_ADVISED,
    REASON_INFOROM_CORRUPT,
    REASON_SPARE_ROWS_LOW,
    REASON_CORRECTED_ERRORS,
    REASON_REPEATED_ERRORS,
    /* These describe the owner's own state, and are never stored. */
    REASON_HISTORY_UNREADABLE,
    REASON_HISTORY_UNWRITABLE,
    REASON_REFERENCE_UNREADABLE,
    REASON_PAUSED,
    REASON_COUNT,
};
extern const char *const reason_codes[];

/* What an operator is to do. A more drastic one is greater. */
enum action {
    ACTION_NONE,
    ACTION_WATCH,
    ACTION_INSPECT,
    ACTION_RESET,
    ACTION_REBOOT,
    ACTION_CHANGE_DRIVER,
    ACTION_REPLACE,
};
extern const char *const action_names[];

enum cause_kind {
    CAUSE_NONE,
    CAUSE_NO_SENSORS,
    CAUSE_SHARED_CPU,
    CAUSE_THERMAL,
    CAUSE_POWER_BRAKE,
    CAUSE_HARDWARE_SLOWDOWN,
    CAUSE_POWER_CAP,
    CAUSE_CLOCK_SETTING,
    CAUSE_LOW_CLOCK,
    CAUSE_LOW_MEMORY_CLOCK,
    CAUSE_LINK_WIDTH,
    CAUSE_LINK_GENERATION,
    /* Of a wrong result. */
    CAUSE_COMPUTE_UNIT,
    CAUSE_COMPILER,
    CAUSE_UNCLEAR,
};
extern const char *const cause_names[];

/* What lies behind a slow figure or a wrong one. */
struct cause {
    enum cause_kind kind;
    double value; /* a clock in hertz, lanes, a PCIe generation, or a compute unit's id; or NaN */
    double most;  /* what that could be; or NaN */
    char
        old_driver[ID_SIZE]; /* both are "" unless the driver has changed since the last good run */
    char new_driver[ID_SIZE];
};

enum {
    DETAIL_SIZE = 512
};

/* The reason's row in health/reason.c says what the members mean for it. Unknown is NaN or "". */
struct evidence {
    char what[LABEL_TEXT_SIZE]; /* a workload's label, or the name of a counter or flag */
    double value;
    double limit;
    double ratio;
    struct cause cause;
    char detail[DETAIL_SIZE]; /* the words of an engine or of the kernel's log */
    bool only_detail;         /* history format 1 kept a whole message, and no other evidence */
};

struct finding {
    enum reason reason;
    enum action action;
    int64_t since_ms;
    int64_t relapses;         /* how often it has come back after its remedy */
    char job_id[JOB_ID_SIZE]; /* the job that last showed it, if one did */
    struct evidence evidence;
    bool superseded; /* the job under way shows that its cause has gone; not stored */
};

/* With everything unknown. */
struct cause cause_none(void);
struct evidence evidence_none(void);
