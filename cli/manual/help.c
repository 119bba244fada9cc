#include "cli/commands/list.h"
#include "cli/manual/manual.h"
#include "cli/output/terminal.h"

enum { SUMMARY_COLUMN = 20, HELP_COLUMN = 26 };

static void print_group(FILE *stream, const struct command_group *group, const char *family)
{
    const char *title = group->title;
    for (const struct command *const *command = group->commands; *command; command++) {
        if (family && !command_begins_with(*command, family))
            continue;
        if (title)
            fprintf(stream, "\n%s:\n", TAKE(title));
        fprintf(stream, "  %-*s", SUMMARY_COLUMN - 2, (*command)->name);
        print_wrapped(stream, (*command)->summary, SUMMARY_COLUMN, SUMMARY_COLUMN);
    }
}

void print_command_list(FILE *stream, const char *family)
{
    fputs("epicore finds out why native services crash, from their core dumps.\n\n"
          "usage: epicore COMMAND [ARGUMENT...] [OPTION...]\n",
          stream);
    for (const struct command_group *group = COMMAND_GROUPS; group->title; group++)
        print_group(stream, group, family);
    fputs("\n'epicore COMMAND --help' gives a command's options and examples.\n", stream);
}

char *command_synopsis(const struct command *command)
{
    if (!command->arguments)
        return must_copy("[OPTION...]");
    return command->wraps ? must_format("[OPTION...] %s", command->arguments)
                          : must_format("%s [OPTION...]", command->arguments);
}

static void print_flags(const char *title, const struct flag *flags)
{
    if (flags)
        printf("\n%s:\n", title);
    for (const struct flag *flag = flags; flag && flag->name; flag++) {
        int used = printf("  --%s%s%s", flag->name, flag->value ? " " : "", flag->value ?: "");
        if (used > HELP_COLUMN - 2) {
            putchar('\n');
            used = 0;
        }
        printf("%*s", HELP_COLUMN - used, "");
        print_wrapped(stdout, flag->help, HELP_COLUMN, HELP_COLUMN);
    }
}

void print_help(const struct command *command)
{
    GUARD(free) char *synopsis = command_synopsis(command);
    printf("usage: epicore %s %s\n\n", command->name, synopsis);
    print_wrapped(stdout, command->description, 0, 0);
    print_flags("Options", command->flags);
    print_flags("Options of every command", COMMON_FLAGS);
    printf("\nExamples:\n");
    for (const char *line = command->examples; *line;) {
        size_t length = strcspn(line, "\n");
        printf("  %.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
}
