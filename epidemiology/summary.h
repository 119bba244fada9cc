/* What the statistics say of a cohort and of the whole fleet. The survey makes these and the pages read them.
 * The snapshot keeps them as the JSON that the commands print, which docs/epidemiology.md describes. An
 * unknown time is NO_TIME, and an unknown number is NAN. */
#pragma once

#include "base/arena.h"
#include "epidemiology/statistics.h"
#include "epidemiology/window.h"
#include "record/json.h"

/* What a rate is set against. */
enum baseline { BASELINE_OTHER_CRASHES, BASELINE_INVENTORY, BASELINE_BEFORE_ONSET, BASELINE_SAME_HOST };
extern const char *const BASELINE_NAMES[];

struct factor_summary {
    const char *dimension, *value;
    struct rate_ratio ratio;
    double q, expected;
    int64_t crashes, episodes, hosts;
    enum baseline baseline;
    bool explains_onset;
    const char *travels_with; /* "DIMENSION=VALUE", or NULL */
    /* The rest is only for a host's counter, whose baseline is BASELINE_SAME_HOST. */
    const char *title;
    bool low;
    int64_t tested;
    double rate, usual;
};

/* That a function belongs to one program is no clue. */
bool factor_names_the_program(const struct factor_summary *factor);

enum { MOST_ARRIVALS = 4 };
struct step_summary {
    double per_day_before, per_day_after;
    struct rate_ratio ratio;
    double q;
    int64_t until;
    struct arrival_summary {
        const char *dimension, *value;
    } arrived[MOST_ARRIVALS];
    size_t arrivals;
};

enum pattern { PATTERN_UNKNOWN, PATTERN_HARDWARE, PATTERN_FACTOR, PATTERN_FLEET_WIDE, PATTERN_CRASH_LOOP };

struct cohort_summary {
    const char *id, *signature, *symbol; /* of a cluster */
    const char *label;                   /* of a cluster or a label */
    const char *finding, *split;         /* in words; the second may be NULL */
    int64_t crashes, episodes, hosts, on_suspect_hosts, in_ci;
    int64_t first_seen, last_seen, onset;
    enum baseline baseline;
    enum pattern pattern;
    double hourly_price;
    struct step_summary step; /* if there is an onset */
    struct {
        struct factor_summary *items; /* strongest first */
        size_t count;
    } factors;
};

/* The gravest come first. */
enum finding_kind {
    FINDING_SPLIT,
    FINDING_HARDWARE,
    FINDING_KNOWN_ISSUE,
    FINDING_ONSET,
    FINDING_FACTOR,
    FINDING_FLEET_WIDE,
    FINDING_KINDS
};
extern const char *const FINDING_NAMES[FINDING_KINDS + 1];

enum { MOST_REFERENCES = 20 };
struct references {
    const char *items[MOST_REFERENCES];
    size_t count;
};
/* Does nothing if the name is NULL or is there already, or if the list is full. */
void refer_to(struct references *references, const char *name);
bool refers_to(const struct references *references, const char *name);

struct fleet_finding {
    enum finding_kind kind;
    const char *title, *text;
    struct references clusters, labels, hosts;
    const char *symbol; /* of a split; may be NULL */
};
typedef VECTOR(struct fleet_finding) finding_list;

struct overview {
    int64_t as_of; /* NO_TIME before the first snapshot */
    enum baseline baseline;
    const char *baseline_note;
    int64_t crashes, hosts, in_ci, suspects, watched;
    bool too_little_data;
    finding_list findings;
};
void overview_release(struct overview *overview);
#define overview_release_guard overview_release

/* Each gives a new reference. */
void cohort_write_json(const struct cohort_summary *cohort, struct buffer *out);
json_t *cohort_to_json(const struct cohort_summary *cohort);
json_t *overview_to_json(const struct overview *overview);
/* The texts point into the JSON. JSON null, or NULL, gives a summary of no crashes. */
struct cohort_summary cohort_from_json(struct arena *arena, const json_t *json);
struct overview overview_from_json(const json_t *json);
