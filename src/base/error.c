#include "base/error.h"

#include "base/text.h"

void error_set(struct error *error, const char *code, const char *format, ...)
{
    error->code = code;
    va_list args;
    va_start(args, format);
    text_vformat(error->message, sizeof error->message, format, args);
    va_end(args);
}
