/* What the statistics say of one life of a host. The verdicts make it, and the pages and commands read it.
 * The snapshot keeps it as a row of `hosts --json`. An unknown time is NO_TIME, and an unknown number is NAN.
 */
#pragma once

#include "base/arena.h"
#include "epidemiology/window.h"
#include "record/json.h"

/* The gravest comes last. A host that is VERDICT_DRAINED would be suspect but for that mark. */
enum verdict { VERDICT_OK, VERDICT_WATCH, VERDICT_DRAINED, VERDICT_SUSPECT, VERDICTS };
extern const char *const VERDICT_NAMES[VERDICTS + 1];

static inline const char *verdict_name(enum verdict verdict)
{
    return VERDICT_NAMES[verdict];
}

/* VERDICT_OK for any other word. */
enum verdict verdict_named(const char *word);

enum report_kind { REPORT_CORRECTED, REPORT_UNCORRECTED, REPORT_MACHINE_CHECK, REPORT_KINDS };

/* By the words of the view hardware_errors. */
enum report_kind report_kind_named(const char *word);

enum { MOST_REASONS = 12, MOST_CITED = 50, MOST_PEERS = 50 };

struct name_list {
    const char **items;
    size_t count;
};

struct host_reason {
    const char *text;
    struct name_list crashes; /* the ids of those that it counts, or of the first MOST_CITED */
};

struct host_summary {
    const char *name, *physical_host;
    enum verdict verdict;
    bool too_little_data;
    int32_t cpu;   /* the suspect one, or -1 */
    int64_t since; /* the first evidence */
    double p;
    struct {
        struct host_reason *items;
        size_t count;
    } reasons;
    const char *next_step; /* or NULL */
    int64_t crashes, rare_sites;
    double expected_rare_sites;
    bool has_hardware_errors;
    int64_t hardware_errors[REPORT_KINDS];
    struct name_list peers;

    bool listed; /* in the inventory */
    bool alive;  /* when it was read; the snapshot does not keep this */
    int64_t from, until;
    const char *cpu_model;
    int64_t cpus; /* 0 if unknown */
    double weight;
    const char *labels; /* a JSON object, or NULL */
    const char *mark;   /* "drained", "repaired" or NULL */
};

/* When it lived; all time for NULL. */
static inline struct window life_window(const struct host_summary *life)
{
    if (!life)
        return ALL_TIME;
    return (struct window){life->from, life->until == NO_TIME ? INT64_MAX : life->until};
}

/* "suspect", "drained, was suspect", "ended, was suspect", "too little data", and so on. */
const char *verdict_in_words(const struct host_summary *host);

/* A new reference, without `alive`. */
void host_write_json(const struct host_summary *host, struct buffer *out);
/* The verdict alone. */
enum verdict verdict_in_json(const json_t *json);
/* The texts point into the JSON or the arena. */
struct host_summary host_from_json(struct arena *arena, const json_t *json);
