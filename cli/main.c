#include "ingest/worker/main.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/manual/manual.h"
#include "cli/terminal.h"

#include <errno.h>

#define COMMAND(name) extern const struct command name##_command;
#include "commands.inc"
#undef COMMAND

static const struct command *const COMMANDS[] = {
#define COMMAND(name) &name##_command,
#include "commands.inc" // NOLINT(readability-duplicate-include)
#undef COMMAND
    NULL,
};

/* Whether the command's first word is `word`. */
static bool begins_with(const struct command *command, const char *word)
{
    return strcspn(command->name, " ") == strlen(word) && text_starts_with(command->name, word);
}

/* All the commands, or those of one family, such as "import". */
static void list_commands(FILE *stream, const char *family)
{
    fputs("epicore finds out why native services crash, from their core dumps.\n\n"
          "usage: epicore COMMAND [ARGUMENT...] [OPTION...]\n\n",
          stream);
    for (const struct command *const *command = COMMANDS; *command; command++)
        if (!family || begins_with(*command, family))
            fprintf(stream, "  %-17s %s\n", (*command)->name, (*command)->summary);
    fputs("\n'epicore COMMAND --help' gives a command's options and examples.\n", stream);
}

static bool asks_for_help(const char *word)
{
    return text_among(word, (const char *const[]){"--help", "-h", "help", NULL});
}

static enum exit_status generate(const char *what)
{
    if (!text_equal(what, "man") && !text_equal(what, "bash")) {
        complain("--generate needs 'man' or 'bash'");
        return EXIT_USAGE;
    }
    (text_equal(what, "man") ? print_man_page : print_bash_completion)(COMMANDS);
    return EXIT_DONE;
}

static enum exit_status run(char **words)
{
    if (!words[0] || (asks_for_help(words[0]) && !words[1])) {
        list_commands(words[0] ? stdout : stderr, NULL);
        return words[0] ? EXIT_DONE : EXIT_USAGE;
    }
    if (!strcmp(words[0], "--version")) {
        puts("epicore " EPICORE_VERSION);
        return EXIT_DONE;
    }
    if (!strcmp(words[0], "--generate"))
        return generate(words[1]);
    bool help = asks_for_help(words[0]), family = false;
    words += help;
    for (const struct command *const *command = COMMANDS; *command; command++) {
        if (!begins_with(*command, words[0]))
            continue;
        const char *second = strchr((*command)->name, ' ');
        if (!second || text_equal(second + 1, words[1]))
            return command_run(*command, help ? (char *[]){"--help", NULL} : words + (second ? 2 : 1));
        family = true;
    }
    if (!family) {
        complain("no command '%s'; see 'epicore --help'", words[0]);
        return EXIT_USAGE;
    }
    help = help || asks_for_help(words[1]);
    list_commands(help ? stdout : stderr, words[0]);
    return help ? EXIT_DONE : EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], WORKER_ARGUMENT))
        return worker_main();
    enum exit_status status = run(argv + (argc > 0));
    if (fflush(stdout) || ferror(stdout)) {
        complain("cannot write the output: %s", strerror(errno));
        return EXIT_FAILED;
    }
    return status;
}
