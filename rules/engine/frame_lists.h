/* The lines of the .list files, which say whose code a frame is. docs/rules.md gives their format. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "record/record.h"
#include "rules/engine/files.h"

enum { USUAL_SIGNATURE_FUNCTIONS = 3, MOST_SIGNATURE_FUNCTIONS = 16 };

/* What a glob is matched against. */
enum list_subject {
    LIST_FUNCTION,
    LIST_SYMBOL, /* the function of a frame that has no source file */
    LIST_PATH,
    LIST_MODULE,
    LIST_NAMELESS_MODULE, /* the module of a frame that has no function */
    LIST_SUBJECT_COUNT
};

struct list_pattern {
    enum frame_role role;
    enum list_subject subject;
    const char *glob;
    const char *literal; /* text that every match has: the glob's first run without a wildcard */
    uint64_t bytes;      /* a bit for each byte of that */
    uint8_t first;       /* the byte that every match begins with, or 0 */
    bool is_fatal;       /* of a fatal-function line */
};

/* A zeroed one is empty. */
struct frame_lists {
    struct arena arena;
    VECTOR(struct list_pattern) patterns;
    size_t signature_functions; /* 0 unless a file sets it */
    struct map remembered;      /* a frame's function, file and module, to what the patterns say of it */
    struct buffer key;
};

/* Add every file before the first question. A line that makes no sense is refused with its number. */
MUST_CHECK bool frame_lists_add(struct frame_lists *lists, const struct rule_file *file, struct error *error);
void frame_lists_release(struct frame_lists *lists);

/* The role that a frame has wherever it stands, which is never CODE_NEVER_RETURNS. */
enum frame_role frame_lists_role(struct frame_lists *lists, const struct frame *frame);
/* Whether a fatal-function line names it, so that all that it called is passed over too. */
bool frame_lists_is_fatal(struct frame_lists *lists, const struct frame *frame);
/* Whether an own-function line spells out this function's name, so that it is never passed over. */
bool frame_lists_insist_on(struct frame_lists *lists, const struct frame *frame);
