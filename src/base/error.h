/* What went wrong, for a program (the code) and for a person (the message). */
#pragma once

#include <stdbool.h>

enum {
    MESSAGE_SIZE = 768
};

struct error {
    const char *code; /* a string literal; NULL while there is no error */
    char message[MESSAGE_SIZE];
};

/* Fills the error in, as one line of valid UTF-8. The arguments may include its old message. */
void error_set(struct error *error, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* error_set() as an expression that is false, for `return FAIL(...)`. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
