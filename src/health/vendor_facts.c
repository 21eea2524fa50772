#include "health/vendor_facts.h"

#include "health/card_rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    NOISE_PERIOD_MS = 60000 /* such a counter may rise at each reading, and the disk is spared */
};

static bool is_news(const char *known, const char *seen)
{
    return seen[0] && strcmp(known, seen) != 0;
}

static void remember_versions(const struct occasion *at, const struct card *card)
{
    const struct known_card *known = known_card_find(at->ledger, at->holder);
    if (is_news(known->part_number, card->part_number))
        memcpy(known_card_edit(at->ledger, at->holder)->part_number, card->part_number, ID_SIZE);
    if (is_news(known->firmware, card->firmware))
        memcpy(known_card_edit(at->ledger, at->holder)->firmware, card->firmware, ID_SIZE);
    if (is_news(known->inforom_version, card->inforom_version))
        memcpy(known_card_edit(at->ledger, at->holder)->inforom_version, card->inforom_version,
               ID_SIZE);
    if (is_news(known->gsp_firmware, card->gsp_firmware))
        memcpy(known_card_edit(at->ledger, at->holder)->gsp_firmware, card->gsp_firmware, ID_SIZE);
}

/* Its name is the one that the evidence of a finding has for it. */
static struct evidence name_counter(const struct error_counter *counter)
{
    struct evidence named = evidence_none();
    card_rule_name_reading(&named, counter->metric, counter->label);
    return named;
}

const struct record *vendor_facts_find_counter(const struct ledger *ledger, const char *holder,
                                               const struct error_counter *counter)
{
    return ledger_find(ledger, holder, RECORD_COUNTER, name_counter(counter).what);
}

void vendor_facts_remember(const struct occasion *at, const struct card *card)
{
    remember_versions(at, card);
    for (const struct error_counter *counter = error_counters; counter->words; counter++) {
        double value = error_counter_read(counter, &card->reading);
        if (isnan(value))
            continue;
        const struct record *old = vendor_facts_find_counter(at->ledger, at->holder, counter);
        bool can_wait = old && counter->is_link_noise &&
                        llabs(at->wall_ms - old->counter.since_ms) < NOISE_PERIOD_MS;
        if (!old || (old->counter.value != value && !can_wait))
            ledger_edit(at->ledger, at->holder, RECORD_COUNTER, name_counter(counter).what)
                ->counter = (struct counter){.value = value, .since_ms = at->wall_ms};
    }
}
