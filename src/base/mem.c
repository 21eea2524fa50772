#include "base/mem.h"

#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("clvitals: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *mem_alloc(size_t bytes)
{
    return checked(calloc(1, MAX(bytes, 1)));
}

void *mem_resize(void *old, size_t count, size_t item_bytes)
{
    return checked(reallocarray(old, MAX(count, 1), item_bytes));
}

char *mem_strdup(const char *text)
{
    return text ? checked(strdup(text)) : NULL;
}

void mem_init(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = mem_alloc, .free_fn = free});
}
