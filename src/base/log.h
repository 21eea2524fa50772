/* The log: one line a message on standard error, where the service manager adds the time. */
#pragma once

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
