#include "health/hint.h"

#include "base/mem.h"

#include <string.h>

static void add_shell_word(struct buffer *text, const char *word)
{
    if (!word[strcspn(word, " \t!\"#$&'()*;<>?[\\]^`{|}~")]) {
        buffer_add(text, word);
        return;
    }
    buffer_add(text, "'");
    for (; *word; word++) {
        if (*word == '\'')
            buffer_add(text, "'\\''");
        else
            buffer_append(text, word, 1);
    }
    buffer_add(text, "'");
}

/* One sentence: the words before, and the command with its two parts. */
static void add_command(struct buffer *text, const struct hint_target *target, const char *before,
                        const char *command, const char *arguments)
{
    buffer_add_item(text, " ", before);
    buffer_printf(text, " `clvitals %s%s%s --device %s", command, arguments[0] ? " " : "",
                  arguments, target->device_id[0] ? target->device_id : "machine");
    if (target->state_dir[0]) {
        buffer_add(text, " --state-dir ");
        add_shell_word(text, target->state_dir);
    }
    buffer_add(text, "`.");
}

/* The same for a command that takes a listing. It is left out if there is none. */
static void add_run(struct buffer *text, const struct hint_target *target, const char *before,
                    const char *command, const char *arguments)
{
    struct hint_target listing = {.device_id = target->listing_id, .state_dir = target->state_dir};
    if (target->listing_id)
        add_command(text, &listing, before, command, arguments);
}

static const char *const card_steps[] = {
    [ACTION_WATCH] = "It can stay in service while you watch it.",
    [ACTION_RESET] = "Stop its work, pause the sensors, and reset the card.",
    [ACTION_REBOOT] = "Restart the machine.",
    [ACTION_CHANGE_DRIVER] = "Install another version of its OpenCL driver.",
    [ACTION_REPLACE] = "Replace the card.",
};

/* For a reason that a run ends. */
static void add_rerun(struct buffer *text, const struct hint_target *target, const char *label)
{
    add_run(text, target, "Then run", "bench", label);
    if (!target->listing_id)
        add_command(text, target, "It cannot be run there now; to dismiss it, run", "clear", "");
}

/* How to test the card afterwards, and how to end a reason that does not end by itself. */
static void add_last_steps(struct buffer *text, const struct finding *finding, enum action action,
                           const struct hint_target *target)
{
    bool ends_by_itself = action == ACTION_RESET || action == ACTION_REBOOT;
    switch (finding->reason) {
    case REASON_WRONG_RESULT:
        add_run(text, target, "To test it further, run", "bench", "acceptance");
        add_command(text, target, "Once it has been seen to, run", "clear", "");
        break;
    case REASON_MARKED:
        add_command(text, target, "Once it has been seen to, run", "clear", "");
        break;
    case REASON_CARD_LOST:
        if (target->device_id[0])
            add_command(text, target, "If it was removed on purpose, run", "clear", "");
        break;
    case REASON_HARDWARE_XID:
    case REASON_RESET_FAILED:
    case REASON_SWITCH_ERROR:
        add_command(text, target,
                    ends_by_itself ? "The reason ends when that is seen; if it stays, run"
                                   : "Once it has been seen to, run",
                    "clear", "");
        break;
    case REASON_REPEATED_ERRORS:
        add_command(text, target, "The reason ends after a day without one, or when you run",
                    "clear", "");
        break;
    case REASON_NVLINK_DOWN:
    case REASON_LINK_NARROWED:
    case REASON_LINK_SLOW:
        add_command(text, target, "If the link is meant to be so, run", "clear", "--accept-link");
        break;
    case REASON_THROTTLED:
    case REASON_POWER_CAP_STUCK:
        add_run(text, target, "Then run", "check", "");
        break;
    default:
        if (reason_is_of_listing(finding->reason))
            add_rerun(text, target, finding->evidence.what);
        if (finding->reason == REASON_BELOW_BASELINE)
            add_run(text, target, "If the lower speed is meant, run", "baselines", "--reset");
    }
}

void hint_write(struct buffer *text, const struct finding *finding, enum action action,
                const struct hint_target *target)
{
    const char *advice = reason_table[finding->reason].advice;
    if (advice)
        buffer_add_item(text, " ", advice);
    if (action == ACTION_REPLACE && !target->device_id[0])
        buffer_add_item(text, " ", "Have the part replaced.");
    else if (card_steps[action])
        buffer_add_item(text, " ", card_steps[action]);
    add_last_steps(text, finding, action, target);
}
