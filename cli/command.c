#include "cli/command.h"

#include "base/text.h"
#include "base/time.h"
#include "cli/terminal.h"

#include <inttypes.h>
#include <stdarg.h>

const struct flag COMMON_FLAGS[] = {
    {"db", "FILE", "the database (default: $EPICORE_DB, or epicore.db)"},
    {"symbols", "DIR", "where to look for binaries and debug files; repeatable"},
    {"json", NULL, "print one JSON object a line"},
    {"help", NULL, "print this help"},
    {0},
};

enum exit_status usage_error(const struct invocation *call, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    complain("%s; see 'epicore %s --help'", message, call->command->name);
    return EXIT_USAGE;
}

enum exit_status command_failed(const struct error *error)
{
    complain("%s", error->message);
    return EXIT_FAILED;
}

static void print_flags(const struct flag *flag)
{
    enum { HELP_COLUMN = 26 };
    for (; flag && flag->name; flag++) {
        int used = printf("  --%s %s", flag->name, flag->value ? flag->value : "");
        if (used >= HELP_COLUMN)
            used = printf("\n") - 1;
        printf("%*s", HELP_COLUMN - used, "");
        print_wrapped(stdout, flag->help, HELP_COLUMN, HELP_COLUMN);
    }
}

static void print_help(const struct command *command)
{
    printf("usage: epicore %s%s%s [OPTION...]\n\n", command->name, command->arguments ? " " : "",
           command->arguments ? command->arguments : "");
    print_wrapped(stdout, command->description ? command->description : command->summary, 0, 0);
    printf("\nOptions:\n");
    print_flags(command->flags);
    print_flags(COMMON_FLAGS);
    printf("\nExamples:\n");
    for (const char *line = command->examples; *line;) {
        size_t length = strcspn(line, "\n");
        printf("  %.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
}

static const struct flag *find_flag(const struct flag *flag, const char *name, size_t length)
{
    for (; flag && flag->name; flag++)
        if (strlen(flag->name) == length && !strncmp(flag->name, name, length))
            return flag;
    return NULL;
}

/* Takes "--name", "--name=value" or "--name value", and moves `words` to the last word used. */
static enum exit_status read_flag(struct invocation *call, char ***words)
{
    const char *word = strcmp(**words, "-h") ? **words : "--help";
    size_t length = strcspn(word, "=");
    const struct flag *flag = NULL;
    if (word[1] == '-' && !(flag = find_flag(call->command->flags, word + 2, length - 2)))
        flag = find_flag(COMMON_FLAGS, word + 2, length - 2);
    if (!flag)
        return usage_error(call, "unknown option %.*s", (int)length, word);

    const char *value = word[length] ? word + length + 1 : NULL;
    if (value && !flag->value)
        return usage_error(call, "--%s takes no value", flag->name);
    if (!value && flag->value && !(value = *++*words))
        return usage_error(call, "--%s needs %s", flag->name, flag->value);
    *vector_add(&call->flags) = (struct given_flag){flag->name, value};
    return EXIT_DONE;
}

static enum exit_status read_words(struct invocation *call, char **words)
{
    for (bool flags_ended = false; *words; words++) {
        if (flags_ended || (*words)[0] != '-' || !(*words)[1]) {
            *vector_add(&call->arguments) = *words;
            flags_ended |= call->command->wraps;
        } else if (!strcmp(*words, "--")) {
            flags_ended = true;
        } else if (read_flag(call, &words) != EXIT_DONE) {
            return EXIT_USAGE;
        }
    }
    const char *from_environment = getenv("EPICORE_DB");
    call->db = flag_text(call, "db");
    if (!call->db)
        call->db = from_environment && *from_environment ? from_environment : "epicore.db";
    call->symbols = flag_texts(call, "symbols");
    call->json = flag_given(call, "json");
    return *call->db ? EXIT_DONE : usage_error(call, "--db needs FILE");
}

static enum exit_status dispatch(const struct invocation *call)
{
    const struct command *command = call->command;
    if (flag_given(call, "help")) {
        print_help(command);
        return EXIT_DONE;
    }
    if (call->arguments.count < command->least_arguments)
        return usage_error(call, "%s needs %s", command->name, command->arguments);
    if (call->arguments.count > command->most_arguments)
        return usage_error(call, "unexpected argument '%s'", call->arguments.items[command->most_arguments]);
    return command->run(call);
}

enum exit_status command_run(const struct command *command, char **words)
{
    struct invocation call = {.command = command};
    enum exit_status status = read_words(&call, words);
    if (status == EXIT_DONE)
        status = dispatch(&call);
    vector_release(&call.arguments);
    vector_release(&call.flags);
    vector_release(&call.symbols);
    return status;
}

bool flag_given(const struct invocation *call, const char *name)
{
    FOR_EACH (flag, &call->flags)
        if (!strcmp(flag->name, name))
            return true;
    return false;
}

text_list flag_texts(const struct invocation *call, const char *name)
{
    text_list values = {0};
    FOR_EACH (flag, &call->flags)
        if (!strcmp(flag->name, name))
            *vector_add(&values) = flag->value;
    return values;
}

const char *flag_text(const struct invocation *call, const char *name)
{
    GUARD(vector_release) text_list values = flag_texts(call, name);
    return values.count ? values.items[values.count - 1] : NULL;
}

bool flag_integer(const struct invocation *call, const char *name, int64_t least, int64_t most,
                  int64_t *value)
{
    const char *text = flag_text(call, name);
    int64_t parsed;
    if (!text)
        return true;
    if (!text_to_integer(text, &parsed) || parsed < least || parsed > most) {
        usage_error(call, "--%s needs a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name, least,
                    most, text);
        return false;
    }
    *value = parsed;
    return true;
}

bool flag_time(const struct invocation *call, const char *name, int64_t *value)
{
    const char *text = flag_text(call, name);
    struct error error;
    int64_t ago;
    if (text && duration_parse(text, &ago)) {
        *value = time_now() - ago;
    } else if (text && !time_parse(text, value, &error)) {
        usage_error(call, "--%s: %s", name, error.message);
        return false;
    }
    return true;
}
