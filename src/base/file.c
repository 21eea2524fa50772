#include "base/file.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(const char *directory, const char *name, char *out, size_t size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s%s", directory ? directory : "", directory ? "/" : "", name);
    out[0] = '\0';
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    out[fread(out, 1, size - 1, file)] = '\0';
    bool failed = ferror(file);
    int reason = errno;
    fclose(file);
    errno = reason;
    return !failed;
}

bool file_read_number(const char *directory, const char *name, double *number)
{
    char text[64];
    return file_read(directory, name, text, sizeof text) && text_to_number(text, number);
}

glob_t file_list(const char *directory, const char *pattern)
{
    struct buffer whole = {0};
    for (const char *at = directory; *at; at++) {
        if (strchr("*?[\\", *at))
            buffer_add(&whole, "\\");
        buffer_append(&whole, at, 1);
    }
    buffer_printf(&whole, "/%s", pattern);
    glob_t paths = {0};
    if (glob(whole.data, 0, NULL, &paths) != 0)
        paths.gl_pathc = 0;
    buffer_free(&whole);
    return paths;
}

bool file_make_directory(const char *path)
{
    char *partial = mem_strdup(path);
    for (char *slash = strchr(partial, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(partial, 0755);
        *slash = '/';
    }
    free(partial);
    if (mkdir(path, 0755) != 0 && errno != EEXIST)
        return false;
    return access(path, W_OK | X_OK) == 0;
}

void file_create_for_directory_owner(const char *path, unsigned mode)
{
    int fd = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (fd < 0)
        return;
    char *copy = mem_strdup(path);
    struct stat directory;
    if (geteuid() == 0 && stat(dirname(copy), &directory) == 0 &&
        fchown(fd, directory.st_uid, directory.st_gid) != 0)
        unlink(path);
    free(copy);
    close(fd);
}
