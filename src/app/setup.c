#include "app/setup.h"

#include "app/config.h"
#include "base/buffer.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/version.h"
#include "service/confinement.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* They choose the drivers, and the devices that those list. */
static const char *const loader_variables[] = {
    "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "POCL_DEVICES", "RUSTICL_ENABLE"};

cJSON *setup_describe(const struct settings *settings)
{
    cJSON *setup = cJSON_CreateObject();
    json_add_text(setup, "kind", owner_kind_names[settings->owner_kind]);
    json_add_text(setup, "version", CLVITALS_VERSION);
    json_add_number(setup, "pid", getpid());
    cJSON_AddItemToObject(setup, "settings", config_shared_to_json(settings));
    cJSON *variables = cJSON_AddObjectToObject(setup, "variables");
    for (size_t i = 0; i < COUNT_OF(loader_variables); i++) {
        const char *value = getenv(loader_variables[i]);
        json_add_clean_text(variables, loader_variables[i], value ? value : "");
    }
    char *confinement = confinement_describe(settings->sysfs_root);
    json_add_clean_text(setup, "confinement", confinement);
    free(confinement);
    return setup;
}

bool setup_is_daemon(const cJSON *setup)
{
    return text_find(owner_kind_names, json_text(setup, "kind")) == OWNER_DAEMON;
}

bool setup_has_same_view(const cJSON *ours, const cJSON *theirs)
{
    return strcmp(json_text(ours, "confinement"), json_text(theirs, "confinement")) == 0;
}

static bool differs(const cJSON *member, const cJSON *others)
{
    return !cJSON_Compare(member, json_member(others, member->string), true);
}

char *setup_list_differences(const cJSON *ours, const cJSON *theirs, enum setup_part part,
                             const char *typed)
{
    struct settings untouched;
    config_defaults(&untouched);
    cJSON *defaults = config_shared_to_json(&untouched);
    config_free(&untouched);

    struct buffer names = {0};
    const cJSON *member = NULL;
    cJSON_ArrayForEach (member, json_member(ours, "settings")) {
        bool is_typed = text_has_word(typed, member->string);
        bool counts = part == SETUP_ALL || (part == SETUP_TYPED && is_typed) ||
                      (part == SETUP_CHOSEN && !is_typed && differs(member, defaults));
        if (counts && differs(member, json_member(theirs, "settings")))
            buffer_add_item(&names, ", ", member->string);
    }
    cJSON_Delete(defaults);
    cJSON_ArrayForEach (member, json_member(ours, "variables")) {
        bool counts = part == SETUP_ALL || (part == SETUP_CHOSEN && cJSON_IsString(member));
        if (counts && differs(member, json_member(theirs, "variables")))
            buffer_add_item(&names, ", ", member->string);
    }
    if (part == SETUP_ALL && !setup_has_same_view(ours, theirs))
        buffer_add_item(&names, ", ", "the cards that it may use");
    return buffer_take(&names);
}
