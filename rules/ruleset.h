/* The rules that turn a record's facts into a label, tags and a signature. docs/rules.md gives the format
 * of their files. */
#pragma once

#include "base/error.h"
#include "record/record.h"

struct rule {
    const char *name; /* the file's name without ".rule" */
    bool is_tag;
    int64_t priority;                           /* the lowest that matches wins */
    const char *when;                           /* an SQL condition over the record */
    const char *summary, *explanation, *advice; /* never NULL; a newline parts paragraphs */
    const char *signature;                      /* a fixed signature, to gather a known issue; or NULL */
    const char *see_also;                       /* the name of a related rule, or NULL */
};

struct ruleset;

/* The built-in rules, with the files of each folder added or put in their place. A broken file is refused
 * with its name and line. */
struct ruleset *ruleset_load(const text_list *folders, struct error *error);
/* The same, from files that are already in memory. */
struct rule_files;
struct ruleset *ruleset_compile(const struct rule_files *own, struct error *error);
void ruleset_free(struct ruleset *ruleset);
DEFINE_GUARD(struct ruleset *, ruleset_free)

/* Sets the record's label, tags, signature and symbol, in the record's own memory. */
MUST_CHECK bool ruleset_classify(struct ruleset *ruleset, struct record *record, struct error *error);
/* Whether classifying can depend on a field of the record, or on `labels`. */
bool ruleset_reads(const struct ruleset *ruleset, const char *field);
/* Gives each frame of a stored crash its role, as classifying does, and changes nothing else. */
void ruleset_judge_frames(struct ruleset *ruleset, struct record *record);
/* The first functions of the user's that a signature could name, innermost first: at most 32, in the record's
 * memory. Gives their number. */
size_t ruleset_functions(struct ruleset *ruleset, struct record *record, const char **names, size_t most);
/* A classified record's signature with up to `more` further functions, whose frames it marks. It is the same
 * text if the stack has no more, if they are a cycle's, or if a rule fixed the signature. */
const char *ruleset_longer_signature(struct ruleset *ruleset, struct record *record, size_t more);
/* Whether any rule's condition reads that column. */
bool ruleset_tests(const struct ruleset *ruleset, const char *column);
/* The label or tag of that name, or NULL. */
const struct rule *ruleset_find(const struct ruleset *ruleset, const char *name);
/* The labels, then the tags, each by priority. NULL past the last. */
const struct rule *ruleset_at(const struct ruleset *ruleset, size_t index);
/* Two rule sets with the same fingerprint classify every record alike. Their prose may differ. */
const char *ruleset_fingerprint(const struct ruleset *ruleset);
