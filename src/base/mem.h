/* Allocation of small, bounded objects. Running out of memory for one ends the process. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Zeroed memory, which the caller frees. */
void *mem_alloc(size_t bytes) __attribute__((returns_nonnull));

/* Like reallocarray(); the new part is not zeroed. */
void *mem_resize(void *old, size_t count, size_t item_bytes) __attribute__((returns_nonnull));

/* A copy of the text, which the caller frees. NULL stays NULL. */
char *mem_strdup(const char *text);

/* Makes cJSON allocate here, so that a tree never silently lacks a member. Call once. */
void mem_init(void);
