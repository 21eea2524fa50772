/* clvitals help */
#include "app/command.h"

#include "base/layout.h"
#include "base/text.h"
#include "model/catalogue_json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COMMAND_WIDTH = 10,
    NAME_WIDTH = 18,
    OPTION_WIDTH = 24,
};

static const char devices_help[] =
    "D is a list, with commas or by repeating --device. Each item is an index as nvidia-smi "
    "numbers the cards, a range such as 0-3, a PCI address, a UUID, a serial, an id as `clvitals "
    "status` prints it, a type (gpu, gpu:1, cpu), default, gpus or all.";

static void print_entry(const char *name, int width, const char *text)
{
    struct buffer lead = {0};
    buffer_printf(&lead, "  %-*s ", width, name);
    layout_print(lead.data, "%s", text);
    buffer_free(&lead);
}

static void print_options(const char *heading, const struct command_option *option)
{
    if (option)
        printf("\n%s:\n", heading);
    for (; option && option->name; option++) {
        char name[64];
        text_format(name, sizeof name, "--%s %s", option->name, option->value ? option->value : "");
        print_entry(name, OPTION_WIDTH, option->help);
    }
}

static void print_overview(catalogue_entry *catalogue)
{
    layout_print("", "clvitals tells what GPUs a machine has, how they are doing, and whether they "
                     "compute correctly. `clvitals help NAME` explains a command or a workload.");
    puts("\nUsage: clvitals COMMAND [OPTION...]\n\nCommands:");
    for (const struct command *const *command = commands; *command; command++)
        print_entry((*command)->name, COMMAND_WIDTH, (*command)->summary);
    print_options("Options of every command", common_options);
    puts("\nWorkloads and suites:");
    for (; *catalogue; catalogue++)
        print_entry((*catalogue)->name, NAME_WIDTH, (*catalogue)->summary);
}

static void print_command(const struct command *command)
{
    layout_print("Usage: ", "clvitals %s %s [OPTION...]", command->name,
                 command->words ? command->words : "");
    putchar('\n');
    layout_print("", "%s", command->description);
    print_options("Options", command->options);
    print_options("Options of every command", common_options);
    putchar('\n');
    for (const struct command_option *option = command->options; option && option->name; option++)
        if (strcmp(option->name, "device") == 0)
            layout_print("Devices: ", "%s", devices_help);
    if (command->exit_status)
        layout_print("Exit:    ", "%s", command->exit_status);
    printf("Example: %s\n", command->example);
}

static void add_range(struct buffer *text, const struct workload_info *workload,
                      const struct param_spec *spec)
{
    static const char *const kinds[] = {[PARAM_COUNT] = "A whole number",
                                        [PARAM_REAL] = "A number",
                                        [PARAM_DURATION] = "A duration such as 10m, or seconds",
                                        [PARAM_SHAPE] = "NxCxHxW, with a product"};
    const char *choice = NULL;
    for (size_t i = 0; (choice = workload_choice(workload, spec, i)); i++)
        buffer_printf(text, "%s%s", i ? ", " : "One of ", choice);
    if (spec->kind == PARAM_FLAG)
        buffer_add(text, "True or false");
    else if (spec->kind != PARAM_CHOICE && spec->kind != PARAM_VARIANT)
        buffer_printf(text, "%s from %.16g to %.16g", kinds[spec->kind], spec->min, spec->max);
}

static void print_param(const struct workload_info *workload, const struct param_spec *spec)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s%s ", spec->help, text_ends_with(spec->help, ".") ? "" : ".");
    add_range(&text, workload, spec);
    buffer_printf(&text, "; by default %s.",
                  spec->fallback ? spec->fallback : "chosen at run time");
    print_entry(spec->name, NAME_WIDTH, text.data);
    buffer_free(&text);
}

static void print_members(const struct suite_member *member)
{
    struct buffer names = {0};
    for (const char *last = ""; member->workload; last = member++->workload)
        if (strcmp(last, member->workload) != 0)
            buffer_add_item(&names, ", ", member->workload);
    layout_print("It runs ", "%s.", buffer_text(&names));
    buffer_free(&names);
}

/* The example spells out a default, since any other value may not go with the rest. */
static void print_workload(const struct workload_info *workload)
{
    printf("Usage: clvitals bench %s [KEY=VALUE...] [OPTION...]\n\n", workload->name);
    layout_print("", "%s%s", workload->summary, text_ends_with(workload->summary, ".") ? "" : ".");
    if (workload->members)
        print_members(workload->members);
    else
        printf("Its figure is in %s.\n", workload->unit);
    puts("\nParameters:");
    const struct param_spec *shown = NULL;
    const struct param_spec *spec = NULL;
    for (size_t i = 0; (spec = workload_param(workload, i)); i++) {
        print_param(workload, spec);
        if (spec->fallback &&
            (!shown || (spec->kind == PARAM_CHOICE && shown->kind != PARAM_CHOICE)))
            shown = spec;
    }
    printf("\nExample: clvitals bench %s", workload->name);
    if (shown)
        printf(" %s=%s", shown->name, shown->fallback);
    puts(" --device all");
}

static void add_options(cJSON *object, const struct command_option *option)
{
    cJSON *list = cJSON_AddArrayToObject(object, "options");
    for (; option && option->name; option++) {
        cJSON *entry = json_append_object(list);
        json_add_text(entry, "name", option->name);
        json_add_text(entry, "value", option->value);
        json_add_text(entry, "description", option->help);
    }
}

/* What /workloads has, and the commands. */
static cJSON *describe_all(catalogue_entry *catalogue)
{
    cJSON *tree = catalogue_to_json(catalogue);
    cJSON *list = cJSON_AddArrayToObject(tree, "commands");
    for (const struct command *const *command = commands; *command; command++) {
        cJSON *entry = json_append_object(list);
        json_add_text(entry, "name", (*command)->name);
        json_add_text(entry, "arguments", (*command)->words);
        json_add_text(entry, "summary", (*command)->summary);
        json_add_text(entry, "description", (*command)->description);
        add_options(entry, (*command)->options);
        json_add_text(entry, "exit_status", (*command)->exit_status);
        json_add_text(entry, "example", (*command)->example);
    }
    add_options(tree, common_options);
    json_add_text(tree, "devices", devices_help);
    return tree;
}

static void print_json(catalogue_entry *catalogue, const char *list, const char *name)
{
    cJSON *tree = describe_all(catalogue);
    command_print_json(
        cJSON_Duplicate(name ? json_find(json_member(tree, list), "name", name) : tree, true));
    cJSON_Delete(tree);
}

static int run_help(struct invocation *invocation)
{
    char **words = invocation->words;
    const struct command *command = words[0] ? command_find(words[0]) : NULL;
    /* check is a command and a suite, so the suite is "bench check". */
    bool is_of_bench =
        command && command == command_find("bench") && words[1] && !strchr(words[1], '=');
    const char *name = is_of_bench ? words[1] : words[0];
    const struct workload_info *workload =
        name && (is_of_bench || !command) ? catalogue_find(invocation->catalogue, name) : NULL;
    if (name && !workload && (is_of_bench || !command))
        return command_refuse(
            invocation, "'%.80s' is no command or workload; clvitals --help lists them", name);
    if (invocation->json && workload)
        print_json(invocation->catalogue, workload->members ? "suites" : "workloads",
                   workload->name);
    else if (invocation->json)
        print_json(invocation->catalogue, "commands", command ? command->name : NULL);
    else if (workload)
        print_workload(workload);
    else if (command)
        print_command(command);
    else
        print_overview(invocation->catalogue);
    return EXIT_SUCCESS;
}

const struct command help_command = {
    .name = "help",
    .words = "[COMMAND | WORKLOAD]",
    .summary = "Explain a command or a workload",
    .description = "Lists the commands and workloads, or explains one with its options or "
                   "parameters, their defaults and an example.",
    .example = "clvitals help gemm",
    .run = run_help,
};
