#include "store/fault_file.h"

#include "base/file.h"
#include "base/mem.h"
#include "store/records.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RESERVED_BYTES = 32 << 10, /* about 25 faulty cards */
    MOST_BYTES = 1 << 20,
};

static void read_line(const char *line, struct ledger *faults)
{
    cJSON *object = json_parse(line, strlen(line), &(struct error){0});
    for (enum record_kind kind = 0; object && kind < RECORD_KIND_COUNT; kind++) {
        const cJSON *values = json_member(object, record_tables[kind].name);
        struct record record = {.kind = kind};
        if (values && columns_from_json(record_tables[kind].columns, values, &record))
            ledger_put(faults, record.holder, &record);
    }
    cJSON_Delete(object);
}

void fault_file_read(const char *path, struct ledger *faults)
{
    char *text = mem_alloc(MOST_BYTES);
    file_read(NULL, path, text, MOST_BYTES);
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        read_line(line, faults);
    free(text);
    /* A finding whose card's line was torn could not be filed. */
    LEDGER_EACH (finding, faults, NULL, RECORD_FINDING)
        if (finding->holder[0] && !ledger_find(faults, finding->holder, RECORD_CARD, ""))
            ledger_erase(faults, finding);
}

void fault_file_set(struct fault_file *file, const char *first_line, const struct ledger *faults)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s\n", first_line);
    for (size_t i = 0; i < faults->count; i++) {
        const struct record_table *table = &record_tables[faults->records[i]->kind];
        cJSON *object = cJSON_CreateObject();
        cJSON_AddItemToObject(object, table->name,
                              columns_to_json(table->columns, faults->records[i]));
        char *line = json_print(object);
        buffer_printf(&text, "%s\n", line);
        free(line);
    }
    file->is_written &= strcmp(text.data, buffer_text(&file->text)) == 0;
    buffer_free(&file->text);
    file->text = text;
}

void fault_file_flush(struct fault_file *file)
{
    if (file->is_written || !file->text.length)
        return;
    file_create_for_directory_owner(file->path, 0644);
    int fd = open(file->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    /* Blank lines fill the rest, over whatever was there. */
    off_t old_size = lseek(fd, 0, SEEK_END);
    size_t size = MAX(file->text.length, (size_t)MIN(MAX(old_size, RESERVED_BYTES), MOST_BYTES));
    char *bytes = mem_alloc(size);
    memset(bytes, '\n', size);
    memcpy(bytes, file->text.data, file->text.length);
    char *found = mem_alloc(size);
    /* Most starts change nothing, and need not wait for the disk. */
    bool is_same = pread(fd, found, size, 0) == (ssize_t)size && memcmp(found, bytes, size) == 0;
    file->is_written =
        is_same || (pwrite(fd, bytes, size, 0) == (ssize_t)size && fdatasync(fd) == 0);
    free(found);
    free(bytes);
    close(fd);
}
