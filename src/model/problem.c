#include "model/problem.h"

#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

const char wedged_hint[] = "It is stuck in the kernel, which usually means a hung card. See the "
                           "kernel's log (dmesg), then reset the card or restart the machine.";

static struct problem *append(struct problems *problems)
{
    problems->items = mem_resize(problems->items, problems->count + 1, sizeof *problems->items);
    return &problems->items[problems->count++];
}

void problems_add(struct problems *problems, const char *code, const char *hint, const char *format,
                  ...)
{
    struct problem *problem = append(problems);
    problem->code = code;
    problem->hint = hint;
    va_list args;
    va_start(args, format);
    text_vformat(problem->message, sizeof problem->message, format, args);
    va_end(args);
}

void problems_add_all(struct problems *problems, const struct problems *others)
{
    for (size_t i = 0; i < others->count; i++)
        *append(problems) = others->items[i];
}

bool problems_contain(const struct problems *problems, const struct problem *problem)
{
    for (size_t i = 0; i < problems->count; i++)
        if (strcmp(problems->items[i].message, problem->message) == 0)
            return true;
    return false;
}

void problems_clear(struct problems *problems)
{
    free(problems->items);
    *problems = (struct problems){0};
}

cJSON *problems_to_json(const struct problems *problems)
{
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < problems->count; i++) {
        cJSON *entry = json_append_object(list);
        json_add_text(entry, "code", problems->items[i].code);
        json_add_text(entry, "message", problems->items[i].message);
        json_add_text(entry, "hint", problems->items[i].hint);
    }
    return list;
}
