/* Starting a program, with none of our signals or descriptors but those that it is meant to have.
 */
#pragma once

#include <sys/types.h>

/* This link still leads to the running version after an upgrade has replaced the file. */
#define OWN_PROGRAM "/proc/self/exe"

struct process_options {
    const char *program; /* a bare name is looked for in PATH */
    char *const *arguments;
    char *const *environment;
    int fd;    /* it gets this descriptor of ours */
    int as_fd; /* under this number; unless that is its standard input, that is /dev/null */
};

/* It leads a process group of its own, and its output goes to our standard error. Returns 0, or
 * the errno. */
int process_start(const struct process_options *options, pid_t *pid);
