#include "service/notifier.h"

#include "base/log.h"
#include "base/mem.h"
#include "base/process.h"
#include "base/text.h"
#include "health/reason.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    QUEUE_BYTES = 256 << 10, /* about 500 events */
    REPEAT_PERIOD_MS = 60000,
};

struct courier {
    struct notifier *notifier;
    struct loop_reaper reaper;
    int pipe; /* -1 once it is to have no more events */
    char *command;
    double timeout_s;
    struct courier *next;
};

static void close_pipe(struct courier *courier)
{
    if (courier->pipe >= 0)
        close(courier->pipe);
    courier->pipe = -1;
}

static void forget_courier(void *context)
{
    struct courier *courier = context;
    struct courier **place = &courier->notifier->couriers;
    while (*place != courier)
        place = &(*place)->next;
    *place = courier->next;
    close_pipe(courier);
    free(courier->command);
    free(courier);
}

/* Returns 0, or the errno. */
static int start_courier(struct notifier *notifier)
{
    const struct settings *settings = notifier->settings;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    fcntl(ends[1], F_SETPIPE_SZ, QUEUE_BYTES);
    char timeout_ms[32];
    text_format(timeout_ms, sizeof timeout_ms, "%.0f", settings->event_timeout_s * 1000);
    char *arguments[] = {"clvitals", "courier", timeout_ms, settings->event_command, NULL};
    pid_t pid = 0;
    int failure = process_start(&(struct process_options){.program = OWN_PROGRAM,
                                                          .arguments = arguments,
                                                          .environment = environ,
                                                          .fd = ends[0],
                                                          .as_fd = STDIN_FILENO},
                                &pid);
    close(ends[0]);
    if (failure) {
        close(ends[1]);
        return failure;
    }
    struct courier *courier = mem_alloc(sizeof *courier);
    *courier =
        (struct courier){.notifier = notifier,
                         .reaper = {.pid = pid, .on_exit = forget_courier, .context = courier},
                         .pipe = ends[1],
                         .command = mem_strdup(settings->event_command),
                         .timeout_s = settings->event_timeout_s,
                         .next = notifier->couriers};
    notifier->couriers = courier;
    loop_reap(notifier->loop, &courier->reaper);
    return 0;
}

/* The caller frees it. */
static char *make_line(const struct event *event)
{
    cJSON *object = event_to_json(event);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    json_add_clean_text(object, "host", host);
    int reason = text_find(reason_codes, event->code);
    json_add_text(object, "status", reason >= 0 ? health_names[reason_table[reason].status] : NULL);
    char *text = json_print(object);
    char *line = text_join(text, "\n");
    free(text);
    return line;
}

static void tell(struct notifier *notifier, const struct event *event)
{
    bool has_courier = notifier->couriers && notifier->couriers->pipe >= 0;
    int failure = has_courier ? 0 : start_courier(notifier);
    char *line = make_line(event);
    /* A line is shorter than PIPE_BUF, so it is written whole or not at all. */
    if (!failure && notifier->couriers && write(notifier->couriers->pipe, line, strlen(line)) < 0)
        failure = errno;
    free(line);
    if (failure && !notifier->is_dropping)
        log_line("events.command misses event %s, and maybe those after it: %s", event->id,
                 failure == EAGAIN ? "too many are waiting" : strerror(failure));
    notifier->is_dropping = failure;
}

/* In the order of their last changes, so that what is told last of a reason is what holds. */
static void tell_changes(struct notifier *notifier)
{
    for (;;) {
        const struct event *next = NULL;
        for (const struct event *event = notifier->events->first; event; event = event->next)
            if (event->change > notifier->told_changes && (!next || event->change < next->change))
                next = event;
        notifier->told_changes = next ? next->change : notifier->events->changes;
        if (!next)
            return;
        tell(notifier, next);
    }
}

static void end_quiet(void *context)
{
    notifier_step(context);
}

void notifier_step(struct notifier *notifier)
{
    const struct settings *settings = notifier->settings;
    struct courier *courier = notifier->couriers;
    if (courier && (strcmp(courier->command, settings->event_command) != 0 ||
                    courier->timeout_s != settings->event_timeout_s))
        close_pipe(courier);
    if (!settings->event_command[0])
        notifier->told_changes = notifier->events->changes;
    bool has_new = notifier->events->last_addition > notifier->told_changes;
    if (notifier->told_changes == notifier->events->changes ||
        (!has_new && notifier->quiet.running))
        return;
    tell_changes(notifier);
    notifier->quiet.on_due = end_quiet;
    notifier->quiet.context = notifier;
    loop_start_timer(notifier->loop, &notifier->quiet, REPEAT_PERIOD_MS);
}

void notifier_free(struct notifier *notifier)
{
    loop_stop_timer(notifier->loop, &notifier->quiet);
    notifier_step(notifier);
    loop_stop_timer(notifier->loop, &notifier->quiet);
    for (struct courier *courier = notifier->couriers, *next = NULL; courier; courier = next) {
        next = courier->next;
        loop_abandon(notifier->loop, &courier->reaper);
        forget_courier(courier);
    }
}
