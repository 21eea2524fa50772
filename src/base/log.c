#include "base/log.h"

#include "base/text.h"

#include <stdio.h>

void log_line(const char *format, ...)
{
    char line[1536];
    va_list args;
    va_start(args, format);
    text_vformat(line, sizeof line, format, args);
    va_end(args);
    fprintf(stderr, "clvitals: %s\n", line);
}
