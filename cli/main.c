/* Finds the command that the words name, and runs it. */
#include "ingest/child/main.h"
#include "base/text.h"
#include "cli/commands/list.h"
#include "cli/manual/manual.h"
#include "cli/output/streams.h"
#include "cli/output/terminal.h"
#include "cli/suggestion.h"
#include "server/inquiry/answer.h"

#define SEE_HELP "; see 'epicore --help'"

#include <signal.h>

static bool asks_for_help(const char *word)
{
    return text_among(word, (const char *const[]){"--help", "-h", "help", NULL});
}

/* Takes out the first word that is no common flag, nor the value of one: those may stand before a command's
 * name. A request for help becomes --help. NULL if there is no such word. */
static const char *take_name(text_list *words)
{
    for (size_t at = 0; at < words->count; at += common_flag_words(words->items[at])) {
        const char *word = words->items[at];
        if (asks_for_help(word)) {
            words->items[at] = "--help";
        } else if (!common_flag_words(word)) {
            vector_remove(words, at);
            return word;
        }
    }
    return NULL;
}

/* A `family` is the first word of several commands. */
static enum exit_status refuse_name(const char *family, const char *word)
{
    struct suggestion suggestion = {word};
    GUARD(arena_release) struct arena arena = {0};
    for (const struct command *command = NULL; (command = command_next(command));) {
        size_t first = strcspn(command->name, " ");
        if (!family)
            suggestion_offer(&suggestion, arena_copy_span(&arena, command->name, first));
        else if (command_begins_with(command, family))
            suggestion_offer(&suggestion, command->name + first + 1);
    }
    const char *before = family ? arena_format(&arena, "%s ", family) : "";
    if (*word == '-')
        complain("%.*s goes after a command" SEE_HELP, (int)strcspn(word, "="), word);
    else if (suggestion.best)
        complain("unknown command '%s%s' (is it '%s%s'?)" SEE_HELP, before, word, before, suggestion.best);
    else
        complain("unknown command '%s%s'" SEE_HELP, before, word);
    return EXIT_USAGE;
}

static enum exit_status list_commands(const char *family, const text_list *words)
{
    bool asked = text_list_has(words, "--help");
    print_command_list(asked ? stdout : stderr, family);
    return asked ? EXIT_DONE : EXIT_USAGE;
}

static enum exit_status run_in_family(const char *family, text_list *words)
{
    const char *second = take_name(words);
    if (!second)
        return list_commands(family, words);
    for (const struct command *command = NULL; (command = command_next(command));)
        if (command_begins_with(command, family) && text_equal(command->name + strlen(family) + 1, second))
            return command_run(command, words);
    return refuse_name(family, second);
}

static enum exit_status generate(const char *what)
{
    if (text_equal(what, "man")) {
        print_man_page();
    } else if (text_equal(what, "bash")) {
        print_bash_completion();
    } else {
        complain("--generate needs man|bash");
        return EXIT_USAGE;
    }
    return EXIT_DONE;
}

static enum exit_status run(text_list *words)
{
    const char *name = take_name(words);
    if (!name)
        return list_commands(NULL, words);
    if (text_equal(name, "--version")) {
        puts("epicore " EPICORE_VERSION);
        return EXIT_DONE;
    }
    if (text_equal(name, "--generate"))
        return generate(take_name(words));
    for (const struct command *command = NULL; (command = command_next(command));)
        if (command_begins_with(command, name))
            return text_equal(command->name, name) ? command_run(command, words) : run_in_family(name, words);
    return refuse_name(NULL, name);
}

static void do_nothing(int signal UNUSED)
{
}

int main(int argc, char **argv)
{
    /* A limit on file size then fails a write, as a full disk does. SIG_IGN would pass to the command of
     * `run`. */
    signal(SIGXFSZ, do_nothing);
    if (argc == 2 && !strcmp(argv[1], CHILD_ARGUMENT))
        return child_main(inquiry_answer);
    GUARD(vector_release) text_list words = {0};
    for (int i = 1; i < argc; i++)
        *vector_add(&words) = argv[i];
    enum exit_status status = run(&words);
    /* Any other status says more, as that of a gate or of a test suite does. */
    return finish_output() || status != EXIT_DONE ? (int)status : EXIT_FAILED;
}
