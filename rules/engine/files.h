/* The text files that make a rule set, and their lines. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

enum { MOST_RULE_FILES = 1000, MOST_RULE_FILE_BYTES = 256 * 1024 };

struct rule_file {
    const char *path;  /* within a rules folder: "labels/abort.rule", "skip.list" */
    const char *shown; /* what a message calls it */
    const char *text;  /* UTF-8, with no byte order mark, and \n between lines */
};

/* Sorted by path. A zeroed one is empty. */
struct rule_files {
    struct rule_file *items;
    size_t count, capacity;
    struct arena arena;
};

void rule_files_release(struct rule_files *files);
#define rule_files_release_guard rule_files_release

/* These add files, each in the place of one with the same path. The strings are copied. */
void rule_files_add(struct rule_files *files, const struct rule_file *file);
void rule_files_add_built_in(struct rule_files *files);
MUST_CHECK bool rule_files_add_folders(struct rule_files *files, const text_list *folders,
                                       struct error *error);
