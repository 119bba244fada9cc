/* What a command is, what it gets, and how it fails. Each file under commands/ defines one, and
 * commands/list.c names it. tests/e2e/cli/ holds every command to the conventions stated here, in
 * flags/values.h and in output/. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,    /* some input or request failed */
    EXIT_USAGE = 2,     /* and nothing was done */
    EXIT_NEW_CRASH = 3, /* --fail-on-new met one; it wins over EXIT_FAILED */
};

struct flag {
    const char *name; /* without the dashes */
    /* What --help calls its value; NULL for a switch. N, SIZE, DURATION and TIME are read by flags/values.h.
     * A FILE or a DIR cannot be empty, and "one|two" is a choice of words: both are checked before a command
     * runs. */
    const char *value;
    const char *help;
};

/* Those of every command. */
extern const struct flag COMMON_FLAGS[];

struct invocation;

struct command {
    const char *name; /* one word or two: "import crashes" */
    /* For the usage line, with any flag that is required. It also says how many there may be: those in
     * brackets can be left out, and "..." stands for any number more. */
    const char *arguments;
    bool wraps;          /* its arguments are another command, so its own flags end at the first of them */
    bool opens_outputs;  /* the kernel starts it with stdout and stderr closed, and it sees to them itself */
    const char *summary; /* one line, for the list of commands */
    const char *description;  /* wrapped when printed */
    const struct flag *flags; /* beyond the common ones; ends with a NULL name; may be NULL */
    const char *examples;     /* a command a line */
    enum exit_status (*run)(const struct invocation *call);
};
struct given_flag {
    const char *name, *value;
};

struct invocation {
    const struct command *command;
    text_list arguments;
    VECTOR(struct given_flag) flags;
    /* The common flags. */
    const char *db;
    text_list symbols;
    bool json;
};

/* Reads the words but for the command's name, runs it, and gives the exit status. */
enum exit_status command_run(const struct command *command, const text_list *words);
/* How many words the common flag at `word` takes up, with its value; 0 if it is none. */
size_t common_flag_words(const char *word);

bool flag_given(const struct invocation *call, const char *name);
/* The last value given, or NULL. */
const char *flag_text(const struct invocation *call, const char *name);
/* Every value given; the caller releases the list. */
text_list flag_texts(const struct invocation *call, const char *name);

/* Prints the message and where to find help, on one line. Returns EXIT_USAGE. */
enum exit_status usage_error(const struct invocation *call, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same for `return refuse(call, "...");`, which gives false. */
#define refuse(...) (usage_error(__VA_ARGS__), error_false())
/* Prints the error. Returns EXIT_FAILED. */
enum exit_status command_failed(const struct error *error);
