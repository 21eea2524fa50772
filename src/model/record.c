#include "model/record.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const presence_names[] = {"unknown", "expected", "removed", NULL};

struct record record_blank(const char *holder, enum record_kind kind, const char *key)
{
    struct record record = {.kind = kind};
    text_copy(record.holder, sizeof record.holder, holder);
    text_copy(record.key, sizeof record.key, key);
    switch (kind) {
    case RECORD_CARD:
        record.card =
            (struct known_card){.energy_j = NAN, .recovery_action = NAN, .most_nvlinks = NAN};
        break;
    case RECORD_FINDING:
        record.finding = (struct finding){.evidence = evidence_none()};
        break;
    case RECORD_TALLY:
        record.tally = (struct tally){.start_total = NAN};
        break;
    case RECORD_BASELINE:
        record.baseline = (struct baseline){.value = NAN,
                                            .recent = {NAN, NAN},
                                            .latest = NAN,
                                            .latest_pass_s = NAN,
                                            .latest_power_limit_w = NAN,
                                            .latest_cause = cause_none()};
        break;
    case RECORD_SCORE:
        record.score = (struct score){.value = NAN, .baseline_ratio = NAN, .ceiling_ratio = NAN};
        break;
    case RECORD_SLOT:
        record.slot = (struct slot){.widest_lanes = NAN,
                                    .fastest_generation = NAN,
                                    .accepted_lanes = NAN,
                                    .accepted_generation = NAN};
        break;
    case RECORD_COUNTER:
        record.counter = (struct counter){.value = NAN};
        break;
    default:
        record.boot = (struct boot){0};
    }
    return record;
}

void record_slot_holder(const char *device_id, char holder[HOLDER_SIZE])
{
    snprintf(holder, HOLDER_SIZE, "slot %s", device_id);
}

void record_key_in_view(const char *name, const char *listing, const char *partition,
                        char key[RECORD_KEY_SIZE])
{
    if (listing[0] || partition[0])
        snprintf(key, RECORD_KEY_SIZE, "%s|%s|%s", name, listing, partition);
    else
        snprintf(key, RECORD_KEY_SIZE, "%s", name);
}

void record_finding_key(enum reason reason, const char *topic, char key[RECORD_KEY_SIZE])
{
    snprintf(key, RECORD_KEY_SIZE, "%s%s%s", reason_codes[reason], topic[0] ? " " : "", topic);
}

const char *record_finding_topic(const struct record *finding)
{
    const char *space = strchr(finding->key, ' ');
    return space ? space + 1 : "";
}
