/* What the steps of rejudge.h share. */
#pragma once

#include "base/map.h"
#include "schema/draft.h"
#include "schema/rejudge/rejudge.h"

#define PLAN_QUERY(plan, name, ...) \
    query_start((plan)->store, schema_assets, "rejudge/rejudge.sql:" name, __VA_ARGS__)
#define PLAN_RUN(plan, name) \
    store_run((plan)->store, schema_assets, "rejudge/rejudge.sql:" name, (plan)->error)

/* The columns of `crash` that the rules decide. */
enum judged_column {
    JUDGED_SYMBOL,
    JUDGED_TAGS,
    JUDGED_LIBRARY,
    JUDGED_LABEL,
    JUDGED_CLUSTER,
    JUDGED_COLUMNS
};

/* What becomes of a set of crashes that are alike in all that the rules, merges, splits and decisions see. */
struct fate {
    int64_t crashes, sample, last; /* how many have it, and the first and the last of them */
    int64_t stored[JUDGED_COLUMNS], planned[JUDGED_COLUMNS];
    int64_t build, release;

    /* From the rules. */
    const char *texts[JUDGED_COLUMNS]; /* a signature for the cluster, and none for the tags */
    text_list tags;
    bool differs[JUDGED_COLUMNS]; /* from what is stored; the other texts may be NULL */
    bool is_numbered;             /* `planned` is filled */

    /* From merges and splits. */
    bool is_tied;                 /* its crashes have rows in grouping_crash */
    bool moves_ties;              /* and those change */
    bool is_placed;               /* under the groupings as they are now */
    int64_t own_cluster;          /* the number of its signature */
    const char *stored_passed;    /* its crashes' rows in crash_signature, as "3,17"; or NULL */
    number_list passed;           /* as groupings_place gives them */
    bool changes_passed, restage; /* the second: its crashes' rows in the drafts are out of date */
};

static inline bool fate_changes_row(const struct fate *fate)
{
    return memcmp(fate->stored, fate->planned, sizeof fate->stored) != 0;
}

static inline bool fate_moves(const struct fate *fate)
{
    return fate->stored[JUDGED_CLUSTER] != fate->planned[JUDGED_CLUSTER];
}

/* Whether more changes than its crashes' symbol, tags and library. */
static inline bool fate_regroups(const struct fate *fate)
{
    return fate->stored[JUDGED_LABEL] != fate->planned[JUDGED_LABEL] || fate_moves(fate) ||
           fate->moves_ties || fate->changes_passed;
}

static inline bool fate_needs_writing(const struct fate *fate)
{
    return fate_changes_row(fate) || fate_regroups(fate);
}

struct planned_move {
    int64_t origin, destination, crashes;
};
/* One for each pair of clusters, in their order. */
typedef VECTOR(struct planned_move) move_list;

struct planned_cluster {
    bool has_crashes;
    int64_t stored, successor, staged; /* its successor in the table, in the plan and as last staged */
};

struct plan {
    struct store *store;
    const struct rejudging *rejudging;
    struct error *error;
    bool keeps_lock; /* this is the last round */

    struct arena arena;
    VECTOR(struct fate *) fates;
    struct map fate_by_key, fate_by_facts;
    bool has_groupings, has_splits;

    /* The crashes from `first` to `last` have been judged, with the edits up to `edit`. */
    int64_t first, last, edit;
    struct fate **fate_of; /* from `first` on; NULL for a number that no crash has */
    /* What this round has judged: the crashes after `last_before`, and earlier ones that had been edited. */
    int64_t last_before;
    number_list edited;
    number_list retied; /* the edited crashes of all rounds that have ties */

    bool regroups; /* some fate did when the staging began; otherwise few tables are written */
    char *copy_crashes, *copy_clusters;      /* SQL; NULL until there are drafts */
    int64_t staged;                          /* the last crash in the draft */
    VECTOR(struct planned_cluster) clusters; /* by number */
    move_list moves;
};

static inline struct fate *fate_of(const struct plan *plan, int64_t crash)
{
    return plan->fate_of[crash - plan->first];
}

/* Call it before each small piece of writing. */
static inline bool plan_take_turn(struct plan *plan)
{
    return plan->keeps_lock || store_take_turn(plan->store, plan->error);
}

/* Gives a fate to the crashes of this round. */
MUST_CHECK bool plan_judge(struct plan *plan);

/* Hides the tables of groupings behind temporary copies, for this connection alone; and uncovers them. */
MUST_CHECK bool groupings_hide(struct plan *plan);
MUST_CHECK bool groupings_uncover(struct plan *plan);
/* Fills `planned` in each fate. */
MUST_CHECK bool plan_place(struct plan *plan);

/* Gives SQL the plan's values, as planned_crash and planned_cluster. */
MUST_CHECK bool plan_add_functions(struct plan *plan);
MUST_CHECK bool plan_make_drafts(struct plan *plan);
/* Bring the drafts up to date with the plan. Without drafts they write the tables themselves, once. */
MUST_CHECK bool plan_stage_crashes(struct plan *plan);
MUST_CHECK bool plan_stage_clusters(struct plan *plan);

/* For the last transaction, once the tables hold the plan. */
MUST_CHECK bool plan_note_moves(struct plan *plan);
MUST_CHECK bool plan_share_trails(struct plan *plan);
MUST_CHECK bool plan_carry_decisions(struct plan *plan);
