#include "store/records.h"

#include "base/text.h"

#define TEXT(name, member) COLUMN(struct record, name, COLUMN_TEXT, member, NULL)
#define REAL(name, member) COLUMN(struct record, name, COLUMN_REAL, member, NULL)
#define INTEGER(name, member) COLUMN(struct record, name, COLUMN_INTEGER, member, NULL)
#define FLAG(name, member) COLUMN(struct record, name, COLUMN_FLAG, member, NULL)
#define CHOICE(name, member, names) COLUMN(struct record, name, COLUMN_CHOICE, member, names)

#define KEY_COLUMNS TEXT("holder", holder), TEXT("key", key)
// NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot be in parentheses
#define CAUSE_COLUMNS(cause)                                                                       \
    CHOICE("cause", cause.kind, cause_names), REAL("cause_value", cause.value),                    \
        REAL("cause_most", cause.most), TEXT("old_driver", cause.old_driver),                      \
        TEXT("new_driver", cause.new_driver)
// NOLINTEND(bugprone-macro-parentheses)

static const struct column card_columns[] = {
    KEY_COLUMNS,
    TEXT("unique_id", card.identity.unique_id),
    TEXT("serial", card.identity.serial),
    TEXT("vendor", card.identity.vendor),
    TEXT("listed_uuid", card.identity.listed_uuid),
    TEXT("listed_model", card.identity.listed_model),
    TEXT("pci_model", card.identity.pci_model),
    TEXT("device", card.identity.device_id),
    CHOICE("presence", card.presence, presence_names),
    FLAG("is_gpu", card.is_gpu),
    TEXT("name", card.name),
    TEXT("pci_address", card.pci_address),
    TEXT("driver_version", card.driver_version),
    TEXT("part_number", card.part_number),
    TEXT("firmware", card.firmware),
    TEXT("inforom_version", card.inforom_version),
    TEXT("gsp_firmware", card.gsp_firmware),
    INTEGER("verified_ms", card.verified_ms),
    FLAG("verified_without_sensors", card.verified_without_sensors),
    INTEGER("checked_ms", card.checked_ms),
    INTEGER("tried_ms", card.tried_ms),
    INTEGER("deep_screened_ms", card.deep_screened_ms),
    REAL("operations_screened", card.operations_screened),
    TEXT("boot_id", card.boot_id),
    REAL("energy_j", card.energy_j),
    REAL("recovery_action", card.recovery_action),
    REAL("most_nvlinks", card.most_nvlinks),
    FLAG("nvlinks_accepted", card.nvlinks_accepted),
    {0},
};

static const struct column finding_columns[] = {
    KEY_COLUMNS,
    CHOICE("reason", finding.reason, reason_codes),
    CHOICE("action", finding.action, action_names),
    INTEGER("since_ms", finding.since_ms),
    INTEGER("relapses", finding.relapses),
    TEXT("job", finding.job_id),
    TEXT("what", finding.evidence.what),
    REAL("value", finding.evidence.value),
    REAL("limit_value", finding.evidence.limit),
    REAL("ratio", finding.evidence.ratio),
    TEXT("detail", finding.evidence.detail),
    FLAG("only_detail", finding.evidence.only_detail),
    CAUSE_COLUMNS(finding.evidence.cause),
    {0},
};

static const struct column remedy_columns[] = {
    KEY_COLUMNS,
    CHOICE("action", remedy.action, action_names),
    INTEGER("time_ms", remedy.time_ms),
    INTEGER("relapses", remedy.relapses),
    {0},
};

static const struct column tally_columns[] = {
    KEY_COLUMNS,
    INTEGER("start_ms", tally.start_ms),
    REAL("start_total", tally.start_total),
    INTEGER("count", tally.count),
    {0},
};

static const struct column baseline_columns[] = {
    KEY_COLUMNS,
    TEXT("label", baseline.label),
    TEXT("workload", baseline.workload),
    INTEGER("version", baseline.version),
    TEXT("params", baseline.params),
    TEXT("listing", baseline.listing),
    TEXT("part", baseline.partition),
    REAL("value", baseline.value),
    INTEGER("set_ms", baseline.set_ms),
    TEXT("driver_version", baseline.driver_version),
    REAL("recent", baseline.recent[0]),
    REAL("before_recent", baseline.recent[1]),
    REAL("latest", baseline.latest),
    INTEGER("latest_ms", baseline.latest_ms),
    REAL("latest_pass_s", baseline.latest_pass_s),
    FLAG("latest_by_host_timer", baseline.latest_by_host_timer),
    FLAG("latest_crowded", baseline.latest_crowded),
    REAL("latest_power_limit_w", baseline.latest_power_limit_w),
    TEXT("latest_driver", baseline.latest_driver),
    CAUSE_COLUMNS(baseline.latest_cause),
    {0},
};

static const struct column score_columns[] = {
    KEY_COLUMNS,
    TEXT("workload", score.workload),
    TEXT("listing", score.listing),
    TEXT("part", score.partition),
    REAL("value", score.value),
    INTEGER("time_ms", score.time_ms),
    REAL("baseline_ratio", score.baseline_ratio),
    REAL("ceiling_ratio", score.ceiling_ratio),
    {0},
};

static const struct column slot_columns[] = {
    KEY_COLUMNS,
    REAL("widest_lanes", slot.widest_lanes),
    REAL("fastest_generation", slot.fastest_generation),
    REAL("accepted_lanes", slot.accepted_lanes),
    REAL("accepted_generation", slot.accepted_generation),
    {0},
};

static const struct column boot_columns[] = {
    KEY_COLUMNS,
    TEXT("id", boot.id),
    INTEGER("log_sequence", boot.log_sequence),
    {0},
};

static const struct column counter_columns[] = {
    KEY_COLUMNS,
    REAL("value", counter.value),
    INTEGER("since_ms", counter.since_ms),
    {0},
};

const struct record_table record_tables[RECORD_KIND_COUNT] = {
    [RECORD_CARD] = {"cards", card_columns},
    [RECORD_FINDING] = {"findings", finding_columns},
    [RECORD_REMEDY] = {"remedies", remedy_columns},
    [RECORD_TALLY] = {"tallies", tally_columns},
    [RECORD_BASELINE] = {"baselines", baseline_columns},
    [RECORD_SCORE] = {"scores", score_columns},
    [RECORD_SLOT] = {"slots", slot_columns},
    [RECORD_BOOT] = {"boots", boot_columns},
    [RECORD_COUNTER] = {"counters", counter_columns},
};

void records_read(struct database *database, struct ledger *ledger)
{
    for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        const struct record_table *table = &record_tables[kind];
        char sql[128];
        text_format(sql, sizeof sql, "SELECT @ FROM %s", table->name);
        sqlite3_stmt *rows = columns_prepare(database, table->columns, sql);
        while (database_next(database, rows)) {
            struct record record = {.kind = kind};
            columns_read(database, rows, table->columns, &record);
            ledger_put(ledger, record.holder, &record);
        }
    }
}

void records_write(struct database *database, const struct ledger *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct record *record = changes->records[i];
        const struct record_table *table = &record_tables[record->kind];
        char sql[128];
        if (record->erased) {
            text_format(sql, sizeof sql, "DELETE FROM %s WHERE holder = ? AND key = ?",
                        table->name);
            database_run(database, sql, "tt", record->holder, record->key);
            continue;
        }
        text_format(sql, sizeof sql, "INSERT OR REPLACE INTO %s (@) VALUES (#)", table->name);
        sqlite3_stmt *statement = columns_prepare(database, table->columns, sql);
        columns_bind(database, statement, table->columns, record);
        database_next(database, statement);
    }
}
