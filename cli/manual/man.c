#include "cli/manual/manual.h"

#include "base/asset.h"
#include "cli/commands/list.h"

/* Text stays text: roff takes a line that starts with a dot or an apostrophe for a request, and typesets
 * hyphens and quotes in ways that a shell would not take back. */
static void print_roff(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", stdout);
        const char *escape = *at == '\\'   ? "\\e"
                             : *at == '-'  ? "\\-"
                             : *at == '\'' ? "\\(aq"
                             : *at == '`'  ? "\\(ga"
                             : *at == '~'  ? "\\(ti"
                                           : NULL;
        if (escape)
            fputs(escape, stdout);
        else
            putchar(*at);
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_roff(text);
    fputs(after, stdout);
}

static void print_flags(const struct flag *flag)
{
    for (; flag && flag->name; flag++) {
        print_between(".TP\n\\fB\\-\\-", flag->name, "\\fR");
        if (flag->value)
            print_between(" \\fI", flag->value, "\\fR");
        print_between("\n", flag->help, "\n");
    }
}

static void print_command(const struct command *command)
{
    GUARD(free) char *synopsis = command_synopsis(command);
    print_between(".SS epicore ", command->name, " ");
    print_between("", synopsis, "\n");
    print_between("", command->description, "\n");
    print_flags(command->flags);
    print_between(".PP\nExamples:\n.RS 4\n.EX\n", command->examples, "\n.EE\n.RE\n");
}

void print_man_page(void)
{
    puts(".TH EPICORE 1 \"\" \"epicore " EPICORE_VERSION "\" \"User Commands\"");
    fputs(asset_text(cli_assets, "manual/opening.roff"), stdout);
    for (const struct command *command = NULL; (command = command_next(command));) {
        print_between(".TP\n.B ", command->name, "\n");
        print_between("", command->summary, "\n");
    }
    puts(".SH OPTIONS\nEvery command takes these, before or after its name and its arguments.");
    print_flags(COMMON_FLAGS);
    puts(".SH COMMANDS");
    for (const struct command *command = NULL; (command = command_next(command));)
        print_command(command);
    fputs(asset_text(cli_assets, "manual/closing.roff"), stdout);
}
