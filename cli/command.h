/* What a command is, and what it gets. Each file in commands/ defines one, named after the file. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1, /* some input or request failed */
    EXIT_USAGE = 2,
    EXIT_NEW_CRASH = 3, /* --fail-on-new met one; it wins over EXIT_FAILED */
};

struct flag {
    const char *name;  /* without the dashes */
    const char *value; /* what --help calls its value; NULL for a switch */
    const char *help;
};

/* Those of every command. */
extern const struct flag COMMON_FLAGS[];

struct invocation;

struct command {
    const char *name;      /* one word or two: "import crashes" */
    const char *arguments; /* for the usage line */
    size_t least_arguments, most_arguments;
    bool wraps;          /* its arguments are another command, so its own flags end at the first of them */
    const char *summary; /* one line, for the list of commands */
    const char *description;  /* wrapped when printed; may be NULL */
    const struct flag *flags; /* beyond the common ones; ends with a NULL name; may be NULL */
    const char *examples;     /* a command a line */
    enum exit_status (*run)(const struct invocation *call);
};
#define ANY_NUMBER SIZE_MAX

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

/* Reads the words after the command's name, runs it, and gives the exit status. */
enum exit_status command_run(const struct command *command, char **words);

bool flag_given(const struct invocation *call, const char *name);
/* The last value given, or NULL. */
const char *flag_text(const struct invocation *call, const char *name);
/* Every value given; the caller releases the list. */
text_list flag_texts(const struct invocation *call, const char *name);

/* These leave `value` alone if the flag was not given. On a bad value they print a usage error and return
 * false: then return EXIT_USAGE. */
MUST_CHECK bool flag_integer(const struct invocation *call, const char *name, int64_t least, int64_t most,
                             int64_t *value);
/* A time, or how long ago ("24h"). */
MUST_CHECK bool flag_time(const struct invocation *call, const char *name, int64_t *value);

/* Prints the message and where to find help. Returns EXIT_USAGE. */
enum exit_status usage_error(const struct invocation *call, const char *format, ...) PRINTF_LIKE(2, 3);
/* Prints the error. Returns EXIT_FAILED. */
enum exit_status command_failed(const struct error *error);
