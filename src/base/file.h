/* Small files, such as those of sysfs and procfs. */
#pragma once

#include <glob.h>
#include <stdbool.h>
#include <stddef.h>

/* Reads at most size - 1 bytes of `directory/name` (of `name`, if directory is NULL) and ends
 * them with a NUL. False, with errno set, if the file cannot be read. */
bool file_read(const char *directory, const char *name, char *out, size_t size);

/* The same for a file that holds one decimal number. */
bool file_read_number(const char *directory, const char *name, double *number);

/* The sorted paths that match a pattern under a directory, whose own name is taken literally.
 * The caller calls globfree(). */
glob_t file_list(const char *directory, const char *pattern);

/* Creates a directory and its parents. True if it is then there and writable. */
bool file_make_directory(const char *path);

/* Creates an empty file, unless there is one. If root does so, the file goes to the owner of its
 * directory, who would otherwise be locked out of it. */
void file_create_for_directory_owner(const char *path, unsigned mode);
