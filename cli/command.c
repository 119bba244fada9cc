#include "cli/command.h"

#include "base/text.h"
#include "cli/flags/values.h"
#include "cli/manual/manual.h"
#include "cli/output/streams.h"
#include "cli/output/terminal.h"
#include "cli/suggestion.h"

const struct flag COMMON_FLAGS[] = {
    {"db", "FILE", "the database, where one is used (default: $EPICORE_DB, or epicore.db)"},
    {"symbols", "DIR",
     "a folder, file or package of binaries and debug files, where cores are read; repeatable"},
    {"json", NULL, "print one JSON object a line"},
    {"help", NULL, "print this help"},
    {0},
};

enum exit_status usage_error(const struct invocation *call, const char *format, ...)
{
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    error_vset(&error, format, arguments);
    va_end(arguments);
    complain("%s; see 'epicore %s --help'", error.message, call->command->name);
    return EXIT_USAGE;
}

enum exit_status command_failed(const struct error *error)
{
    complain("%s", error->message);
    return EXIT_FAILED;
}

/* Whether the word is "--NAME" or "--NAME=VALUE". */
static bool spells(const char *word, const char *name)
{
    return text_starts_with(word, "--") && text_starts_with(word + 2, name) &&
           strcspn(word + 2, "=") == strlen(name);
}

static const struct flag *find_among(const struct flag *flags, const char *word)
{
    for (const struct flag *flag = flags; flag && flag->name; flag++)
        if (spells(word, flag->name))
            return flag;
    return NULL;
}

static const struct flag *find_flag(const struct command *command, const char *word)
{
    return find_among(command->flags, word) ?: find_among(COMMON_FLAGS, strcmp(word, "-h") ? word : "--help");
}

size_t common_flag_words(const char *word)
{
    const struct flag *flag = find_among(COMMON_FLAGS, word);
    return !flag ? 0 : flag->value && !strchr(word, '=') ? 2 : 1;
}

/* Only the name is quoted: a value may be a secret. */
static bool refuse_unknown(const struct invocation *call, const char *word)
{
    GUARD(free) char *name = must_format("%.*s", (int)strcspn(word, "="), word);
    struct suggestion suggestion = {name + strspn(name, "-")};
    for (const struct flag *flag = call->command->flags; flag && flag->name; flag++)
        suggestion_offer(&suggestion, flag->name);
    for (const struct flag *flag = COMMON_FLAGS; flag->name; flag++)
        suggestion_offer(&suggestion, flag->name);
    return suggestion.best ? refuse(call, "unknown option %s (is it --%s?)", name, suggestion.best)
                           : refuse(call, "unknown option %s", name);
}

static bool check_value(const struct invocation *call, const struct flag *flag, const char *value)
{
    if (!flag->value)
        return !value || refuse(call, "--%s takes no value", flag->name);
    if (!value || (!*value && (text_equal(flag->value, "FILE") || text_equal(flag->value, "DIR"))))
        return refuse(call, "--%s needs %s", flag->name, flag->value);
    return !strchr(flag->value, '|') || check_choice(call, flag->name, value, flag->value);
}

/* Takes "--name", "--name=value" or "--name value", and moves `at` to the last word used. In "--note --json"
 * the value was left out, as by an empty variable in a script: "--note=--json" gives it that value. */
static bool read_flag(struct invocation *call, const text_list *words, size_t *at)
{
    const char *word = words->items[*at], *equals = strchr(word, '=');
    const char *value = equals ? equals + 1 : NULL;
    const struct flag *flag = find_flag(call->command, word);
    if (!flag)
        return refuse_unknown(call, word);
    if (!value && flag->value && *at + 1 < words->count && !find_flag(call->command, words->items[*at + 1]))
        value = words->items[++*at];
    *vector_add(&call->flags) = (struct given_flag){flag->name, value};
    return check_value(call, flag, value);
}

static bool read_words(struct invocation *call, const text_list *words)
{
    bool flags_ended = false;
    for (size_t at = 0; at < words->count; at++) {
        const char *word = words->items[at];
        if (flags_ended || word[0] != '-' || !word[1]) {
            *vector_add(&call->arguments) = word;
            flags_ended |= call->command->wraps;
        } else if (!strcmp(word, "--")) {
            flags_ended = true;
        } else if (!read_flag(call, words, &at)) {
            return false;
        }
    }
    const char *from_environment = getenv("EPICORE_DB");
    call->db = flag_text(call, "db")
                   ?: from_environment && *from_environment ? from_environment
                                                            : "epicore.db";
    call->symbols = flag_texts(call, "symbols");
    call->json = flag_given(call, "json");
    return true;
}

/* Of the words "--where SQL" and "--", none is an argument. */
static void count_arguments(const char *usage, size_t *least, size_t *most)
{
    GUARD(free) char *words = must_copy(usage);
    bool optional = false;
    *least = *most = 0;
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        optional |= *word == '[';
        if (*word != '-') {
            *least += !optional;
            *most = strstr(word, "...") ? SIZE_MAX : *most + 1;
        } else if (strcmp(word, "--")) {
            strsep(&rest, " ");
        }
    }
}

static enum exit_status dispatch(const struct invocation *call)
{
    const struct command *command = call->command;
    if (flag_given(call, "help")) {
        print_help(command);
        return EXIT_DONE;
    }
    size_t least, most;
    count_arguments(command->arguments, &least, &most);
    if (call->arguments.count < least)
        return usage_error(call, "%s needs %s", command->name, command->arguments);
    if (call->arguments.count > most)
        return usage_error(call, "unexpected argument '%s'", call->arguments.items[most]);
    if (!command->opens_outputs)
        hold_closed_streams();
    return command->run(call);
}

enum exit_status command_run(const struct command *command, const text_list *words)
{
    struct invocation call = {.command = command};
    enum exit_status status = read_words(&call, words) ? dispatch(&call) : EXIT_USAGE;
    vector_release(&call.arguments);
    vector_release(&call.flags);
    vector_release(&call.symbols);
    return status;
}

bool flag_given(const struct invocation *call, const char *name)
{
    FOR_EACH (flag, &call->flags)
        if (text_equal(flag->name, name))
            return true;
    return false;
}

text_list flag_texts(const struct invocation *call, const char *name)
{
    text_list values = {0};
    FOR_EACH (flag, &call->flags)
        if (text_equal(flag->name, name))
            *vector_add(&values) = flag->value;
    return values;
}

const char *flag_text(const struct invocation *call, const char *name)
{
    GUARD(vector_release) text_list values = flag_texts(call, name);
    return values.count ? values.items[values.count - 1] : NULL;
}
