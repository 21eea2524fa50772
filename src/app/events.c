/* clvitals events */
#include "app/follower.h"

#include "app/event_text.h"
#include "base/layout.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "model/device.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    USUAL_LIMIT = 50,
    LIMIT_WITH_SINCE = 100000,
    POLL_MS = 500,
};

struct question {
    struct stretch stretch;
    size_t limit;
};

static struct response ask(struct client *client, const struct question *question,
                           const char *known)
{
    const struct invocation *invocation = client->invocation;
    const struct stretch *stretch = &question->stretch;
    const char *const arguments[] = {"device", invocation->device,
                                     "kind",   command_option(invocation, "kind"),
                                     "since",  stretch->since[0] ? stretch->since : NULL,
                                     "until",  stretch->until[0] ? stretch->until : NULL,
                                     NULL};
    return client_get_list(client, "/events", arguments, question->limit, known);
}

/* In a pipe each event stays on one line, for grep. */
static void print_as_text(const cJSON *event)
{
    struct buffer text = {0};
    struct buffer lines = {0};
    event_text_add(&text, event);
    char *lead = text_join(show_time(json_text(event, "time")).text, "  ");
    layout_wrap(&lines, lead, text.data, isatty(STDOUT_FILENO) ? layout_width() : INT_MAX);
    fputs(lines.data, stdout);
    free(lead);
    buffer_free(&lines);
    buffer_free(&text);
}

static void print_as_json(const cJSON *event)
{
    char *line = json_print(cJSON_Duplicate(event, true));
    puts(line);
    free(line);
}

/* cJSON links a list's first item back to its last. */
static void print_oldest_first(const cJSON *page, void (*print)(const cJSON *event))
{
    const cJSON *first = json_member(page, "events")->child;
    for (const cJSON *event = first ? first->prev : NULL; event;
         event = event == first ? NULL : event->prev)
        print(event);
}

static void print_page(const cJSON *page)
{
    if (!json_member(page, "events")->child)
        log_line("there are no such events");
    if (json_text(page, "next")[0])
        log_line("there are earlier events, which --since or --limit will show");
    print_oldest_first(page, print_as_text);
}

static void print_news(const struct invocation *invocation, const cJSON *page, char newest[ID_SIZE])
{
    print_oldest_first(page, invocation->json ? print_as_json : print_as_text);
    const cJSON *first = json_member(page, "events")->child;
    if (first)
        json_copy_text(first, "id", newest, ID_SIZE);
}

/* Only a failure of the first question ends it: after that, the input is known to be good. */
static int follow(struct follower *follower, struct question question)
{
    const struct invocation *invocation = follower->client.invocation;
    char newest[ID_SIZE] = "";
    struct response page = ask(&follower->client, &question, NULL);
    if (page.error.code)
        return command_show(invocation, &page, NULL);
    question.limit = LIMIT_WITH_SINCE;
    for (bool was_in_touch = true;;) {
        bool is_in_touch = !page.error.code;
        if (is_in_touch)
            print_news(invocation, page.json, newest);
        else if (was_in_touch && !loop_interrupted(invocation->loop))
            log_line("waiting, as %s", page.error.message);
        was_in_touch = is_in_touch;
        response_free(&page);
        if (fflush(stdout) != 0 || loop_interrupted(invocation->loop))
            return EXIT_SUCCESS;
        loop_sleep(invocation->loop, POLL_MS);
        if (!follower_renew(follower)) {
            page = (struct response){.error = follower->error};
            continue;
        }
        page = ask(&follower->client, &question, newest[0] ? newest : NULL);
        if (page.error.code)
            follower_lose(follower, &page.error);
    }
}

static int run_events(struct invocation *invocation)
{
    struct question question = {.limit = command_option(invocation, "since") ? LIMIT_WITH_SINCE
                                                                             : USUAL_LIMIT};
    bool follows = command_option(invocation, "follow");
    if (!command_read_stretch(invocation, &question.stretch) ||
        !command_read_limit(invocation, &question.limit))
        return EXIT_USAGE;
    if (follows && question.stretch.until[0])
        return command_refuse(invocation, "--follow and --until do not go together");
    struct follower follower;
    int status = EXIT_USAGE;
    if (!follower_start(&follower, invocation)) {
        command_fail(invocation, &follower.error, status);
    } else if (follows) {
        status = follow(&follower, question);
    } else {
        struct response page = ask(&follower.client, &question, NULL);
        status = command_show(invocation, &page, print_page);
    }
    follower_end(&follower);
    return status;
}

const struct command events_command = {
    .name = "events",
    .summary = "Print the event log",
    .description = "Prints what has happened to the cards, and what operators have done, the "
                   "newest last. Without --since, it prints the latest 50.",
    .options =
        (const struct command_option[]){
            {"device", "D", "Only those of these devices."},
            {"kind", "KIND", "Only those of one kind, such as raised, cleared or xid."},
            {"since", "TIME",
             "From a local time, as in '2027-01-02 09:45', or from a while ago, as in 2h."},
            {"until", "TIME", "Up to such a time."},
            {"limit", "N", "Only the latest N."},
            {"follow", NULL,
             "Go on to print new ones, also after the daemon restarts. With --json, each is one "
             "line."},
            {0},
        },
    .example = "clvitals events --since 2d --follow",
    .run = run_events,
};
