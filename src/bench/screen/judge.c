#include "bench/screen/judge.h"

#include <string.h>

enum {
    RULING_BUDGET = 1 << 23 /* about a tenth of a second */
};

/* What the host can say of a topic. */
enum knowledge {
    KNOWS_NOTHING,
    KNOWS_RANGE, /* of a single result */
    KNOWS_BITS,
};

static uint64_t result_count(const struct screen *screen, const struct trial *trial,
                             const struct row *row)
{
    return (uint64_t)trial_turns(trial, row->family) * trial_warps(screen, trial);
}

static uint64_t host_cost(const struct screen *screen, const struct trial *trial,
                          const struct row *row)
{
    return result_count(screen, trial, row) * screen_families[row->family].cost;
}

static enum knowledge knowledge_of(const struct screen *screen, const struct trial *trial,
                                   const struct row *row)
{
    const struct operation *operation = row->operation;
    if (!operation->reference || trial_key(screen, trial) & KEY_ANY_BITS)
        return KNOWS_NOTHING;
    /* A device of the embedded profile may round towards zero. */
    bool rounds_to_nearest = !(screen->features >> FEATURE_EMBEDDED & 1);
    if (operation->rule == RULE_WHOLE || (operation->rule == RULE_REAL && rounds_to_nearest))
        return KNOWS_BITS;
    return result_count(screen, trial, row) == 1 ? KNOWS_RANGE : KNOWS_NOTHING;
}

static struct site first_site(const struct screen *screen, const struct trial *trial, unsigned lane)
{
    unsigned warp = trial->warp == ALL_WARPS ? 0 : trial->warp;
    return (struct site){.sizes = &screen->sizes,
                         .key = trial_key(screen, trial),
                         .item = warp * screen->sizes.lanes + lane,
                         .turn = trial->first_turn};
}

static struct words host_signature(const struct screen *screen, const struct trial *trial,
                                   struct topic topic)
{
    struct words total = {0};
    struct site at = first_site(screen, trial, topic.lane);
    unsigned end = trial->first_turn + trial_turns(trial, topic.row->family);
    for (unsigned warp = 0; warp < trial_warps(screen, trial); warp++) {
        struct words signature = {0};
        for (at.turn = trial->first_turn; at.turn < end; at.turn++) {
            struct words result = operation_result(topic.row->operation, &at);
            for (size_t i = 0; i < MAX_RESULT_WORDS; i++)
                signature.word[i] = SIGN(signature.word[i], result.word[i]);
        }
        for (size_t i = 0; i < MAX_RESULT_WORDS; i++)
            total.word[i] += signature.word[i];
        at.item += screen->sizes.lanes;
    }
    return total;
}

static bool host_allows(const struct screen *screen, const struct trial *trial, struct topic topic,
                        struct words got)
{
    struct site at = first_site(screen, trial, topic.lane);
    if (knowledge_of(screen, trial, topic.row) == KNOWS_RANGE)
        return operation_allows(topic.row->operation, &at, got);
    return words_equal(got, host_signature(screen, trial, topic));
}

static struct words signature_of(const struct screen *screen, const struct trial *trial,
                                 struct topic topic, unsigned group)
{
    return trial_signature(screen, trial_record(screen, trial, group), topic.row, topic.lane);
}

bool judge_agrees(const struct screen *screen, const struct trial *trial, struct topic topic)
{
    struct words wanted = {0};
    if (topic.row->operation->rule != RULE_CLEAN)
        wanted = signature_of(screen, trial, topic, 0);
    for (unsigned group = 0; group < trial->groups; group++)
        if (!words_equal(signature_of(screen, trial, topic, group), wanted))
            return false;
    return true;
}

bool judge_all_agree(const struct screen *screen, const struct trial *trial)
{
    const struct kernel_state *kernel = &screen->kernels[trial->kernel];
    size_t bytes = (kernel->record_words - RECORD_SIGNATURES) * sizeof(uint32_t);
    for (unsigned group = 1; group < trial->groups; group++)
        if (memcmp(trial_record(screen, trial, group) + RECORD_SIGNATURES,
                   trial_record(screen, trial, 0) + RECORD_SIGNATURES, bytes) != 0)
            return false;
    for (const struct row *row = kernel->rows; row < kernel->rows + kernel->row_count; row++)
        for (unsigned lane = 0; row->operation->rule == RULE_CLEAN && lane < screen->sizes.lanes;
             lane++)
            if (!judge_agrees(screen, trial, (struct topic){.row = row, .lane = lane}))
                return false;
    return true;
}

/* Boyer and Moore's vote finds the only value that can have a majority; a second look counts it. */
struct ruling judge_vote(const struct screen *screen, const struct trial *trial, struct topic topic)
{
    if (topic.row->operation->rule == RULE_CLEAN)
        return (struct ruling){.certain = true};
    struct words leader = {0};
    unsigned lead = 0;
    for (unsigned group = 0; group < trial->groups; group++) {
        struct words signature = signature_of(screen, trial, topic, group);
        if (!lead)
            leader = signature;
        lead = words_equal(signature, leader) ? lead + 1 : lead - 1;
    }
    unsigned votes = 0;
    for (unsigned group = 0; group < trial->groups; group++)
        votes += words_equal(signature_of(screen, trial, topic, group), leader);
    return (struct ruling){.expected = leader, .certain = 2 * votes > trial->groups};
}

struct ruling judge_rule(const struct screen *screen, const struct trial *trial, struct topic topic)
{
    struct ruling vote = judge_vote(screen, trial, topic);
    enum knowledge knowledge = knowledge_of(screen, trial, topic.row);
    if (knowledge == KNOWS_NOTHING || host_cost(screen, trial, topic.row) > RULING_BUDGET ||
        (knowledge == KNOWS_RANGE && host_allows(screen, trial, topic, vote.expected)))
        return vote;
    return (struct ruling){.expected = host_signature(screen, trial, topic), .certain = true};
}

struct topic judge_by_host(struct screen *screen, const struct trial *trial, const uint32_t *record,
                           uint64_t budget)
{
    const struct kernel_state *kernel = &screen->kernels[trial->kernel];
    size_t topics = kernel->row_count * screen->sizes.lanes;
    size_t start = random_word(trial_key(screen, trial), trial->first_turn, 1) % topics;
    for (size_t i = 0; i < topics; i++) {
        size_t number = (start + i) % topics;
        struct topic topic = {.row = &kernel->rows[number % kernel->row_count],
                              .lane = (unsigned)(number / kernel->row_count)};
        uint64_t cost = host_cost(screen, trial, topic.row);
        if (cost > budget || knowledge_of(screen, trial, topic.row) == KNOWS_NOTHING)
            continue;
        budget -= cost;
        screen->plan->checked += (double)result_count(screen, trial, topic.row);
        if (!host_allows(screen, trial, topic,
                         trial_signature(screen, record, topic.row, topic.lane)))
            return topic;
    }
    return (struct topic){0};
}
