/* Follows the kernel's log from its start, for the events of every vendor's cards. Reading it
 * reaches no driver and never blocks, so it needs no process of its own. */
#pragma once

#include "base/buffer.h"
#include "model/gpu_event.h"
#include "sensors/logged_cards.h"

extern const char kernel_log_name[];
extern const char kernel_log_hint[];

/* Set the first four members, and zero the rest. */
struct kernel_log {
    const char *path;
    bool show_processes;
    void (*on_event)(void *context, struct gpu_event *event);
    void *context;

    bool is_open;
    int fd;
    bool caught_up; /* its end has been reached once */
    uint64_t line_count;
    struct buffer partial_line;
    struct logged_cards cards;
    char trouble[MESSAGE_SIZE]; /* why it is not open; or "" */
};

/* Does nothing if it is open. A failure sets the trouble. */
void kernel_log_open(struct kernel_log *log);

/* Passes on the events in the new lines, up to a limit. True if more may be waiting. A failure
 * closes the log and sets the trouble. */
bool kernel_log_read(struct kernel_log *log);

void kernel_log_close(struct kernel_log *log);
