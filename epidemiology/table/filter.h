/* Which crashes a list, a count or a study is of. The pages, the API and the commands all take their
 * parameters from the rows of CRASH_FILTERS, so a new filter is one row there and its function in filter.c.
 * docs/filters.md describes them for users. */
#pragma once

#include "epidemiology/table/members.h"
#include "epidemiology/window.h"
#include "schema/crashes/states.h"

/* A row has the parameter's name, the flag's name, the flag's value and its help, and then designated members
 * of struct filter_kind. Pages carry the first four rows from one list to the next. */
// clang-format off
#define CRASH_FILTERS(ROW) \
    ROW("since", "since", "TIME", "only crashes from this time on, or from this long ago, such as 7d", .read = read_since) \
    ROW("until", "until", "TIME", "only crashes before this time, or before this long ago", .read = read_until) \
    ROW("program", "program", "NAME", "only this program's crashes", .choose = choose_name, .column = CRASH_PROGRAM) \
    ROW("label", "mechanism", "NAME", "only crashes with this label, such as null-deref", .choose = choose_name, .column = CRASH_LABEL) \
    ROW("q", "search", "TEXT", "only the crashes of the clusters that 'epicore search' finds", .read = read_words, .choose = choose_words) \
    ROW("host", "host", "NAME", "only crashes on this host", .choose = choose_name, .column = CRASH_HOST, .is_setting = true) \
    ROW("cluster", "cluster", "NAME", "only the crashes of the cluster with this id", .choose = choose_cluster) \
    ROW("symbol", "symbol", "NAME", "only crashes in this function", .choose = choose_name, .column = CRASH_SYMBOL) \
    ROW("release", "release", "NAME", "only this release's crashes", .choose = choose_name, .column = CRASH_RELEASE, .is_setting = true) \
    ROW("build_id", "build-id", "NAME", "only this build's crashes", .choose = choose_name, .column = CRASH_BUILD, .is_setting = true) \
    ROW("cpu_model", "cpu-model", "NAME", "only crashes on this CPU model", .choose = choose_name, .column = CRASH_CPU_MODEL, .is_setting = true) \
    ROW("cpu", "cpu", "N", "only crashes on this logical CPU", .read = read_cpu, .choose = choose_cpu, .is_setting = true) \
    ROW("tag", "tag", "NAME", "only crashes with this tag", .choose = choose_tag) \
    ROW("labels", "labels", "KEY=VALUE", "only crashes whose labels include this pair", .read = read_pair, .choose = choose_pair, .is_setting = true) \
    ROW("state", "state", "open|regressed|unresolved|resolved|ignored|all", "only the crashes of clusters in this state; unresolved is open or regressed", .read = read_state, .choose = choose_state)
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a term of a sum
#define FILTER_ONE(...) +1
enum { FILTER_COUNT = 0 CRASH_FILTERS(FILTER_ONE) };

/* Start with NO_FILTER. */
struct crash_filter {
    const char *values[FILTER_COUNT]; /* by row; NULL where it is not given */
    struct window window;
    bool with_messages; /* the reader may see them, so `q` may match them */
};
#define NO_FILTER ((struct crash_filter){.window = ALL_TIME})

struct filter_choice;
struct filter_kind {
    const char *name, *flag;
    /* Checks a value without the store. NULL if any text will do. */
    bool (*read)(struct crash_filter *filter, const char *text, struct error *error);
    /* Adds sets to the choice. A crash passes if it is in any of them. */
    bool (*choose)(struct filter_choice *choice, const char *text);
    enum crash_column column; /* for choose_name */
    /* It says where or in what build a crash happened, and not what went wrong. A study compares crashes only
     * with others of the same setting. */
    bool is_setting;
};
/* They end with a NULL name. */
extern const struct filter_kind FILTER_KINDS[FILTER_COUNT + 1];
/* NULL if no filter has that name. */
const struct filter_kind *filter_named(const char *name);

/* Gives a filter its value, which is copied into the arena. NULL or an empty text unsets it. A failure is the
 * user's mistake, and its message does not name the filter. */
MUST_CHECK bool filter_set(struct crash_filter *filter, const struct filter_kind *kind, const char *text,
                           struct arena *arena, struct error *error);
/* Whether anything but the time is set. */
bool filter_has_terms(const struct crash_filter *filter);
static inline bool filter_is_set(const struct crash_filter *filter)
{
    return window_is_bounded(filter->window) || filter_has_terms(filter);
}

/* Sets `members` to the crashes that pass. The caller releases the list, even after a failure. The store must
 * be in the table's read transaction. A name or an id that no crash has gives no crashes. */
MUST_CHECK bool filter_select(const struct crash_filter *filter, const struct crash_table *table,
                              struct store *store, member_list *members, struct error *error);

/* The rest are pieces of filters that others need too. */

/* The number of a name, or 0. */
MUST_CHECK bool name_number(struct store *store, const char *name, int64_t *number, struct error *error);
/* The values of a column whose texts hold all the words of `text`, in any letter case. */
struct value_set values_with_words(struct arena *arena, const struct crash_table *table,
                                   enum crash_column column, const char *text);
/* The lists of tags that have this one. */
struct value_set tags_having(struct arena *arena, const struct crash_table *table, const char *tag);
/* Each cluster's enum cluster_state, by its number. NULL on failure. */
const uint8_t *cluster_states(struct arena *arena, const struct crash_table *table, struct store *store,
                              struct error *error);
/* A bit for each enum cluster_state that a value of the filter `state` stands for; 0 for a wrong value. */
unsigned states_named(const char *text);
