#include "bench/screen/diagnose.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "bench/verify.h"

#include <stdlib.h>

enum {
    MAX_DEFECTS = 16,
    MAX_DEFECTS_OF_UNIT = 4,
    MAX_RULINGS = 8, /* by the host, in one trial */
    MAX_NARROWED = 4,
    MAX_REPEATS = 1000,
    WORDS_TEXT_SIZE = 3 + 8 * MAX_RESULT_WORDS,
};

/* How long a fault that comes and goes is given to show again. */
static const double longest_repeating_s = 2;

enum pattern {
    PATTERN_UNCLEAR,
    PATTERN_ONE_UNIT,
    PATTERN_EVERY_UNIT,
};

struct defect {
    struct trial trial; /* the least that is known to show it */
    struct topic topic;
    uint32_t unit;
    struct words expected;
    struct words got;
};

struct findings {
    struct defect defects[MAX_DEFECTS];
    size_t defect_count;
    uint64_t wrong_signatures;
    uint32_t *wrong_units; /* each once */
    size_t wrong_unit_count;
    bool uncertain; /* there was a dispute that nothing could settle */
};

static bool is_wrong_unit(const struct findings *findings, uint32_t unit)
{
    for (size_t i = 0; i < findings->wrong_unit_count; i++)
        if (findings->wrong_units[i] == unit)
            return true;
    return false;
}

static void add_defect(struct findings *findings, struct defect defect)
{
    size_t of_unit = 0;
    findings->wrong_signatures++;
    for (size_t i = 0; i < findings->defect_count; i++)
        of_unit += findings->defects[i].unit == defect.unit;
    if (findings->defect_count < MAX_DEFECTS && of_unit < MAX_DEFECTS_OF_UNIT)
        findings->defects[findings->defect_count++] = defect;
    if (!is_wrong_unit(findings, defect.unit))
        findings->wrong_units[findings->wrong_unit_count++] = defect.unit;
}

/* What is wrong in the last trial's records. The caller frees `wrong_units`. */
static struct findings find_defects(const struct screen *screen, const struct trial *trial,
                                    struct topic refuted)
{
    const struct kernel_state *kernel = &screen->kernels[trial->kernel];
    struct findings findings = {.wrong_units = mem_alloc(trial->groups * sizeof(uint32_t))};
    unsigned disputes = 0;
    for (size_t i = 0; i < kernel->row_count * screen->sizes.lanes; i++) {
        struct topic topic = {.row = &kernel->rows[i / screen->sizes.lanes],
                              .lane = (unsigned)(i % screen->sizes.lanes)};
        bool is_refuted = topic.row == refuted.row && topic.lane == refuted.lane;
        if (!is_refuted && judge_agrees(screen, trial, topic))
            continue;
        struct ruling ruling = is_refuted || disputes++ < MAX_RULINGS
                                   ? judge_rule(screen, trial, topic)
                                   : judge_vote(screen, trial, topic);
        findings.uncertain |= !ruling.certain;
        for (unsigned group = 0; group < trial->groups; group++) {
            struct words got =
                trial_signature(screen, trial_record(screen, trial, group), topic.row, topic.lane);
            if (!words_equal(got, ruling.expected))
                add_defect(&findings, (struct defect){.trial = *trial,
                                                      .topic = topic,
                                                      .unit = trial_unit(screen, trial, group),
                                                      .expected = ruling.expected,
                                                      .got = got});
        }
    }
    return findings;
}

/* The defect's trial, with nothing but its family. */
static struct trial family_trial(const struct defect *defect)
{
    struct trial trial = defect->trial;
    trial.families = 1U << defect->topic.row->family;
    return trial;
}

static bool all_give(const struct screen *screen, const struct trial *trial,
                     const struct defect *defect)
{
    for (unsigned group = 0; group < trial->groups; group++)
        if (!words_equal(defect->got, trial_signature(screen, trial_record(screen, trial, group),
                                                      defect->topic.row, defect->topic.lane)))
            return false;
    return true;
}

/* Units that agree with each other and not with the host point to the compiler. That does not
 * follow on a device of one unit, nor for the cache, which they all share. */
static enum pattern repeat_on_every_unit(struct screen *screen, const struct defect *defect)
{
    struct trial trial = family_trial(defect);
    if (screen->plan->traits->compute_units < 2 || trial.kernel == KERNEL_cache)
        return PATTERN_UNCLEAR;
    for (unsigned i = 0; i < 3; i++)
        if (!trial_run(screen, &trial) || !all_give(screen, &trial, defect))
            return PATTERN_UNCLEAR;
    return PATTERN_EVERY_UNIT;
}

/* One error may be a stray particle's, so a unit is blamed only once it has erred again. */
static enum pattern repeat_on_few_units(struct screen *screen, const struct findings *first)
{
    struct trial trial = family_trial(&first->defects[0]);
    unsigned units = screen->plan->traits->compute_units;
    size_t few = MAX(units / 4, 1);
    if (!screen->hardware_ids) /* a unit then goes by the number of each group that it ran */
        few = MIN(few * (trial.groups / units), trial.groups / 2);
    double end_s = clock_now_s() + longest_repeating_s;
    size_t wrong_units = first->wrong_unit_count;
    bool certain = !first->uncertain;
    bool erred_again = false;
    for (unsigned i = 0; certain && wrong_units <= few && !erred_again; i++) {
        if (i == MAX_REPEATS || clock_now_s() > end_s || !trial_run(screen, &trial))
            return PATTERN_UNCLEAR;
        if (judge_all_agree(screen, &trial))
            continue;
        struct findings again = find_defects(screen, &trial, (struct topic){0});
        certain = !again.uncertain;
        for (size_t j = 0; j < again.wrong_unit_count; j++) {
            if (is_wrong_unit(first, again.wrong_units[j]))
                erred_again = true;
            else
                wrong_units++;
        }
        free(again.wrong_units);
    }
    return certain && wrong_units <= few ? PATTERN_ONE_UNIT : PATTERN_UNCLEAR;
}

/* Runs a trial, and makes it the defect's if the same unit is wrong in it. */
static bool shows_in(struct screen *screen, struct trial trial, struct defect *defect)
{
    if (!trial_run(screen, &trial))
        return false;
    struct ruling ruling = judge_rule(screen, &trial, defect->topic);
    for (unsigned group = 0; group < trial.groups; group++) {
        struct words got = trial_signature(screen, trial_record(screen, &trial, group),
                                           defect->topic.row, defect->topic.lane);
        if (trial_unit(screen, &trial, group) == defect->unit &&
            !words_equal(got, ruling.expected)) {
            defect->trial = trial;
            defect->expected = ruling.expected;
            defect->got = got;
            return true;
        }
    }
    return false;
}

static bool is_one_result(const struct screen *screen, const struct defect *defect)
{
    return trial_turns(&defect->trial, defect->topic.row->family) == 1 &&
           trial_warps(screen, &defect->trial) == 1;
}

/* Looks for the one result that made a signature wrong: first its warp, then its turn by halving.
 * A fault that does not repeat leaves the defect as it is. */
static void narrow(struct screen *screen, struct defect *defect)
{
    unsigned rarity = screen_families[defect->topic.row->family].rarity;
    struct defect narrowed = *defect;
    struct trial trial = family_trial(defect);
    unsigned warps = trial_warps(screen, &trial);
    for (trial.warp = 0; warps > 1 && !shows_in(screen, trial, &narrowed); trial.warp++)
        if (trial.warp + 1 == warps)
            return;
    while (!is_one_result(screen, &narrowed)) {
        unsigned turns = trial_turns(&narrowed.trial, defect->topic.row->family);
        struct trial earlier = family_trial(&narrowed);
        struct trial later = earlier;
        earlier.turns = turns / 2 << rarity;
        later.first_turn += turns / 2;
        later.turns = (turns - turns / 2) << rarity;
        if (!shows_in(screen, earlier, &narrowed) && !shows_in(screen, later, &narrowed))
            return;
    }
    *defect = narrowed;
}

/* As one number, with the first word last. */
static void format_words_text(const struct defect *defect, struct words words,
                              char text[WORDS_TEXT_SIZE])
{
    unsigned count = format_words(defect->topic.row->operation->format);
    text_copy(text, WORDS_TEXT_SIZE, "0x");
    for (size_t i = 0; i < count; i++)
        text_format(text + 2 + 8 * i, WORDS_TEXT_SIZE - 2 - 8 * i, "%08x",
                    words.word[count - 1 - i]);
}

static void add_entry(const struct screen *screen, const struct defect *defect, cJSON *list)
{
    char expected[WORDS_TEXT_SIZE];
    char got[WORDS_TEXT_SIZE];
    format_words_text(defect, defect->expected, expected);
    format_words_text(defect, defect->got, got);
    cJSON *entry = json_append_object(list);
    json_add_number(entry, "compute_unit", defect->unit);
    json_add_number(entry, "lane", defect->topic.lane);
    json_add_text(entry, "kind", defect->topic.row->operation->kind);
    json_add_text(entry, "expected", expected);
    json_add_text(entry, "got", got);
    json_add_text(entry, "values", is_one_result(screen, defect) ? "results" : "signatures");
}

static void report(struct screen *screen, const struct trial *trial,
                   const struct findings *findings, enum pattern pattern)
{
    static const struct {
        const char *name;
        const char *meaning;
    } patterns[] = {
        [PATTERN_UNCLEAR] = {"unclear", "the error neither stays with one unit nor repeats on all"},
        [PATTERN_ONE_UNIT] = {"one_unit", "the error stays there, and other units are right"},
        [PATTERN_EVERY_UNIT] = {"every_unit", "every unit repeats the error exactly"},
    };
    struct plan *plan = screen->plan;
    cJSON *list = cJSON_AddArrayToObject(plan->details, "defects");
    for (size_t i = 0; i < findings->defect_count; i++)
        add_entry(screen, &findings->defects[i], list);
    json_add_text(plan->details, "pattern", patterns[pattern].name);

    const struct defect *first = &findings->defects[0];
    cJSON *replay = cJSON_AddObjectToObject(plan->details, "replay");
    json_add_number(replay, "seed", params_number(&plan->params, "seed"));
    json_add_number(replay, "first_pass", trial->pass);
    const struct param_value *turns = params_find(&plan->params, "turns");
    json_add_number(replay, "turns", turns->known ? turns->number : trial->turns);
    json_add_text(replay, "variant", plan->variant->name);

    /* The wrong result outweighs what befell the trials after it, a cancellation included. */
    if (!plan_ok(plan))
        compute_reset(plan->compute);
    plan_fail(plan, RESULT_WRONG, "%s %u, lane %u: %s gave %s%s and should give %s; %s",
              screen->hardware_ids ? "compute unit" : "work-group", first->unit, first->topic.lane,
              first->topic.row->operation->kind,
              is_one_result(screen, first) ? "" : "the signature ", json_text(list->child, "got"),
              json_text(list->child, "expected"), patterns[pattern].meaning);
    /* The harness's summary has room for one word, so it gets the first that differs. */
    unsigned word = 0;
    while (first->expected.word[word] == first->got.word[word])
        word++;
    verify_report(plan, findings->wrong_signatures, first->topic.lane, first->expected.word[word],
                  first->got.word[word]);
}

void diagnose(struct screen *screen, const struct trial *trial, struct topic refuted)
{
    struct findings findings = find_defects(screen, trial, refuted);
    assert(findings.defect_count > 0);
    enum pattern pattern = all_give(screen, trial, &findings.defects[0])
                               ? repeat_on_every_unit(screen, &findings.defects[0])
                               : repeat_on_few_units(screen, &findings);
    for (size_t i = 0; i < MIN(findings.defect_count, MAX_NARROWED); i++)
        narrow(screen, &findings.defects[i]);
    report(screen, trial, &findings, pattern);
    free(findings.wrong_units);
}
