#include "model/usage.h"

#include "base/mem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double idle_utilization = 0.01;

/* A card's energy counter is dear to read, so most reports repeat its last value. Until it moves,
 * energy is estimated from power; then the estimates are scaled so that they add up to it. */
struct energy_meter {
    const struct card *card;
    double counter_j;
    int64_t counted_ms;
    double estimated_j; /* since then, for the tenants and for nobody */
    double vacant_w;    /* what the card last drew with no tenant */
    struct energy_meter *next;
};

/* All of one tenant's tenancies on a card, taken together. */
struct holding {
    double share;
    double utilization;
    double memory_bytes;
};

bool usage_can_measure(enum card_state state)
{
    return state == CARD_UP || state == CARD_ASLEEP;
}

static struct energy_meter *find_meter(struct usage *usage, const struct card *card)
{
    for (struct energy_meter *meter = usage->meters; meter; meter = meter->next)
        if (meter->card == card)
            return meter;
    struct energy_meter *meter = mem_alloc(sizeof *meter);
    *meter = (struct energy_meter){
        .card = card, .counter_j = NAN, .vacant_w = NAN, .next = usage->meters};
    usage->meters = meter;
    return meter;
}

static void free_account(struct account *account)
{
    free(account->cards);
    free(account);
}

/* Drops the account that has gone unused the longest. */
static void drop_oldest(struct usage *usage)
{
    struct account **link = &usage->accounts;
    while (*link && (*link)->next)
        link = &(*link)->next;
    if (!*link)
        return;
    free_account(*link);
    *link = NULL;
    usage->account_count--;
    usage->dropped_count++;
}

/* Finds or opens the tenant's account, and moves it to the front. */
static struct account *touch_account(struct usage *usage, const struct tenant *tenant,
                                     struct usage_time time)
{
    struct account **link = &usage->accounts;
    while (*link && !tenant_is_same(&(*link)->tenant, tenant))
        link = &(*link)->next;
    struct account *account = *link;
    if (account) {
        *link = account->next;
    } else {
        if (usage->account_count == MAX_ACCOUNTS)
            drop_oldest(usage);
        account = mem_alloc(sizeof *account);
        account->first_wall_ms = time.wall_ms;
        usage->account_count++;
    }
    account->next = usage->accounts;
    usage->accounts = account;
    account->touched_ms = time.now_ms;
    tenant_update(&account->tenant, tenant);
    return account;
}

static struct card_charges *find_charges(const struct account *account, const struct card *card)
{
    for (size_t i = 0; i < account->card_count; i++)
        if (account->cards[i].card == card &&
            strcmp(account->cards[i].unique_id, card->unique_id) == 0)
            return &account->cards[i];
    return NULL;
}

static struct card_charges *open_charges(struct account *account, const struct card *card)
{
    struct card_charges *charges = find_charges(account, card);
    if (charges)
        return charges;
    account->cards = mem_resize(account->cards, account->card_count + 1, sizeof *charges);
    charges = &account->cards[account->card_count++];
    *charges = (struct card_charges){.card = card, .energy_j = NAN, .peak_memory_bytes = NAN};
    memcpy(charges->unique_id, card->unique_id, sizeof charges->unique_id);
    return charges;
}

/* False unless the tenancy at this position is its tenant's first. */
static bool sum_holding(const struct tenancy_list *list, size_t position, struct holding *sum)
{
    *sum = (struct holding){0};
    double instance_count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct tenancy *tenancy = &list->items[i];
        if (!tenant_is_same(&tenancy->tenant, &list->items[position].tenant))
            continue;
        if (i < position)
            return false;
        sum->share += tenancy->share;
        sum->utilization += tenancy->utilization;
        sum->memory_bytes += tenancy->memory_bytes;
        instance_count += tenancy->mig_instance != NO_MIG_INSTANCE;
    }
    sum->utilization /= fmax(instance_count, 1);
    if (sum->utilization > 1)
        sum->utilization = 1;
    return true;
}

/* The time between two reports has two halves, each for the tenants of the nearer report. */
struct half_step {
    const struct tenancy_list *tenancies;
    double seconds;
    double energy_j; /* NaN if it is unknown */
    bool is_latest;
    bool follows_gap;
};

static void add_charges(struct card_charges *charges, const struct holding *holding,
                        const struct half_step *half)
{
    charges->active = half->is_latest;
    charges->divided_s[half->tenancies->division] += half->seconds;
    charges->peak_memory_bytes = fmax(charges->peak_memory_bytes, holding->memory_bytes);
    if (holding->utilization >= 0) {
        charges->measured_s += half->seconds;
        charges->busy_s += holding->utilization * half->seconds;
        charges->idle_s += holding->utilization < idle_utilization ? half->seconds : 0;
    }
    if (half->energy_j >= 0) {
        charges->energy_j = fmax(charges->energy_j, 0) + holding->share * half->energy_j;
        charges->estimated_j += holding->share * half->energy_j;
    }
}

static void charge(struct usage *usage, const struct card *card, struct half_step half,
                   struct usage_time time)
{
    int64_t half_ms = (int64_t)(half.seconds * 1000);
    for (size_t i = 0; i < half.tenancies->count; i++) {
        struct holding holding;
        if (!sum_holding(half.tenancies, i, &holding))
            continue;
        struct account *account = touch_account(usage, &half.tenancies->items[i].tenant, time);
        int64_t end_wall_ms = half.is_latest ? time.wall_ms : time.wall_ms - half_ms;
        account->first_wall_ms = MIN(account->first_wall_ms, end_wall_ms - half_ms);
        account->last_wall_ms = MAX(account->last_wall_ms, end_wall_ms);
        /* Those of the earlier report have an account, unless it was dropped. */
        account->has_gap |= half.follows_gap || (!half.is_latest && !account->card_count);
        add_charges(open_charges(account, card), &holding, &half);
    }
}

static void charge_step(struct usage *usage, struct energy_meter *meter,
                        const struct card_report *report, struct usage_time time)
{
    const struct card *card = meter->card;
    double half_s = (double)(time.now_ms - card->heard_ms) / 2000;
    double before_w = reading_get(&card->reading, METRIC_POWER, NULL);
    double after_w = reading_get(&report->reading, METRIC_POWER, NULL);
    /* Most cards give their power as a mean over the moments before the reading. */
    double step_j = (isnan(after_w) ? before_w : after_w) * 2 * half_s;
    bool was_vacant = !card->tenancies.count;
    bool is_vacant = !report->tenancies.count;
    if (was_vacant && is_vacant)
        meter->vacant_w = fmin(before_w, after_w);

    /* When the first tenant comes or the last goes, all that is over the vacant draw is theirs. */
    double vacant_j = fmin(meter->vacant_w * half_s, step_j / 2);
    double half_j = was_vacant || is_vacant ? step_j - vacant_j : step_j / 2;
    struct half_step half = {.tenancies = &card->tenancies, .seconds = half_s, .energy_j = half_j};
    charge(usage, card, half, time);
    half.tenancies = &report->tenancies;
    half.is_latest = true;
    charge(usage, card, half, time);
    meter->estimated_j += fmax(step_j, 0);
}

/* Scales the estimates since the counter last moved. With no counter to go by, they stand. */
static void settle(struct usage *usage, struct energy_meter *meter, double counted_j)
{
    double scale = counted_j > 0 && meter->estimated_j > 0 ? counted_j / meter->estimated_j : 1;
    for (struct account *account = usage->accounts;
         account && account->touched_ms >= meter->counted_ms; account = account->next) {
        struct card_charges *charges = find_charges(account, meter->card);
        if (charges) {
            charges->energy_j += charges->estimated_j * (scale - 1);
            charges->estimated_j = 0;
        }
    }
    meter->estimated_j = 0;
}

/* Nobody can tell what the card's tenants did since its last report, or when they left. */
static void note_gap(struct usage *usage, const struct card *card)
{
    for (struct account *account = usage->accounts; account; account = account->next) {
        for (size_t i = 0; i < account->card_count; i++) {
            if (account->cards[i].card == card && account->cards[i].active) {
                account->cards[i].active = false;
                account->has_gap = true;
            }
        }
    }
}

void usage_add(struct usage *usage, const struct card *card, const struct card_report *report,
               struct usage_time time)
{
    if (!usage->since_wall_ms)
        usage->since_wall_ms = time.wall_ms;
    if (!usage_can_measure(report->state) || !report->tenancies.known)
        return;
    struct energy_meter *meter = find_meter(usage, card);
    double counter_j = reading_get(&report->reading, METRIC_ENERGY, NULL);
    bool follows_gap = !usage_can_measure(card->state) || !card->tenancies.known ||
                       time.now_ms - card->heard_ms > time.longest_step_ms;
    if (follows_gap) {
        note_gap(usage, card);
        struct half_step none = {.tenancies = &report->tenancies,
                                 .energy_j = NAN,
                                 .is_latest = true,
                                 .follows_gap = true};
        charge(usage, card, none, time);
    } else {
        charge_step(usage, meter, report, time);
    }
    if (follows_gap || counter_j != meter->counter_j) {
        settle(usage, meter, follows_gap ? NAN : counter_j - meter->counter_j);
        meter->counter_j = counter_j;
        meter->counted_ms = time.now_ms;
    }
}

void usage_free(struct usage *usage)
{
    for (struct account *account = usage->accounts, *next = NULL; account; account = next) {
        next = account->next;
        free_account(account);
    }
    for (struct energy_meter *meter = usage->meters, *next = NULL; meter; meter = next) {
        next = meter->next;
        free(meter);
    }
    *usage = (struct usage){0};
}
