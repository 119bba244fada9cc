/* Most crashes repeat another in all that the rules read. So each set of facts is loaded and classified once.
 */
#include "base/buffer.h"
#include "base/system/lock.h"
#include "base/text.h"
#include "schema/crashes/columns.h"
#include "schema/crashes/decoded.h"
#include "schema/crashes/releases.h"
#include "schema/rejudge/plan.h"

#define MOST_FACT_BYTES (96 * MIB)
enum { CRASHES_A_JOB = 4096 };

/* The first columns of the query `facts`. */
enum {
    NUMBER_COLUMN,
    STORED_COLUMNS,
    BUILD_COLUMN = STORED_COLUMNS + JUDGED_COLUMNS,
    RELEASE_COLUMN,
    TIES_COLUMN,
    PASSED_COLUMN,
    OTHER_FACTS
};

struct judging {
    struct plan *plan;
    char *sql;
    struct store *stores[WIDEST_PARALLEL]; /* for many crashes; few are read through the plan's own */
    pthread_mutex_t lock;                  /* for the plan's fates and its error */
    _Atomic bool failed;
};

static void judging_release_guard(struct judging *judging)
{
    free(judging->sql);
    for (size_t i = 0; i < WIDEST_PARALLEL; i++)
        store_close(judging->stores[i]);
}

static void add_column_if_read(const struct rejudging *rejudging, const char *name, struct buffer *sql)
{
    if (rejudging->reads(rejudging->judges[0].context, name))
        buffer_printf(sql, ", \"%s\"", name);
}

static char *facts_sql(const struct rejudging *rejudging)
{
    static const char *const IN_CRASH[] = {"id", "time", "host", "cpu", "cpu_model", "labels"};
    GUARD(free) char *start = sql_named(schema_assets, "rejudge/rejudge.sql:facts");
    GUARD(free) char *end = sql_named(schema_assets, "rejudge/rejudge.sql:facts_end");
    struct buffer sql = {.limit = MIB};
    buffer_append_text(&sql, start);
    for (size_t i = 0; i < COUNT_OF(IN_CRASH); i++)
        add_column_if_read(rejudging, IN_CRASH[i], &sql);
    for (const struct field *field = detail_fields(); field->name; field++)
        add_column_if_read(rejudging, field->name, &sql);
    buffer_printf(&sql, "\n%s", end);
    return sql.data;
}

/* 0xff is in no UTF-8 text. */
static void add_text(struct buffer *key, const char *text)
{
    buffer_append(key, text ?: "\xff", text ? strlen(text) + 1 : 1);
}

/* Makes a key of a row's columns before `end`, but for the crash's number. */
static void make_key(struct buffer *key, const struct query *row, int end)
{
    buffer_truncate(key, 0);
    for (int column = STORED_COLUMNS; column < end; column++) {
        sqlite3_value *value = sqlite3_column_value(row->statement, column);
        int type = sqlite3_value_type(value);
        buffer_append_uleb(key, (uint64_t)type);
        if (type == SQLITE_INTEGER)
            buffer_append_uleb(key, (uint64_t)sqlite3_value_int64(value));
        if (type == SQLITE_TEXT)
            add_text(key, (const char *)sqlite3_value_text(value));
    }
}

/* What the rules have made of a record, in its own memory. */
struct judgement {
    const char *texts[JUDGED_COLUMNS];
};

static struct judgement judgement_of(struct record *record, const char *library)
{
    const char *tags = "";
    FOR_EACH (tag, &record->tags)
        tags = arena_format(&record->arena, "%s%s\xff", tags, *tag);
    return (struct judgement){{[JUDGED_SYMBOL] = record->symbol,
                               [JUDGED_TAGS] = tags,
                               [JUDGED_LIBRARY] = library,
                               [JUDGED_LABEL] = record->label,
                               [JUDGED_CLUSTER] = record->signature}};
}

static struct fate *new_fate(struct plan *plan, const struct query *row, const struct record *record,
                             const struct judgement *after, const bool differs[JUDGED_COLUMNS])
{
    struct arena *arena = &plan->arena;
    struct fate *fate = *vector_add(&plan->fates) = arena_allocate(arena, 1, sizeof *fate);
    for (int i = 0; i < JUDGED_COLUMNS; i++) {
        fate->stored[i] = column_integer(row, STORED_COLUMNS + i);
        fate->differs[i] = differs[i];
        if (differs[i] || (i == JUDGED_CLUSTER && plan->has_groupings))
            fate->texts[i] = arena_copy(arena, after->texts[i]);
    }
    fate->build = column_integer(row, BUILD_COLUMN);
    fate->release = column_integer(row, RELEASE_COLUMN);
    fate->is_tied = column_text(row, TIES_COLUMN) != NULL;
    fate->stored_passed = arena_copy(arena, column_text(row, PASSED_COLUMN));
    if (!differs[JUDGED_TAGS])
        return fate;
    fate->tags.items = arena_allocate(arena, record->tags.count, sizeof *fate->tags.items);
    FOR_EACH (tag, &record->tags)
        fate->tags.items[fate->tags.count++] = arena_copy(arena, *tag);
    return fate;
}

static struct fate *classify(struct judging *judging, size_t thread, const struct query *row,
                             struct error *error)
{
    struct plan *plan = judging->plan;
    struct judge judge = plan->rejudging->judges[thread];
    GUARD(record_free)
    struct record *record = crash_load_for_rules(row->store, column_integer(row, NUMBER_COLUMN), error);
    const char *library;
    if (!record || !decoded_name(row->store, column_integer(row, STORED_COLUMNS + JUDGED_LIBRARY),
                                 &record->arena, &library, error))
        return NULL;
    struct judgement before = judgement_of(record, library);
    if (!judge.classify(judge.context, record, error))
        return NULL;
    struct judgement after = judgement_of(record, library_of(record));

    GUARD(buffer_release) struct buffer key = {.limit = GIB};
    bool differs[JUDGED_COLUMNS];
    make_key(&key, row, OTHER_FACTS);
    for (int i = 0; i < JUDGED_COLUMNS; i++) {
        differs[i] = !text_equal(before.texts[i], after.texts[i]);
        buffer_append_uleb(&key, differs[i]);
        if (differs[i])
            add_text(&key, after.texts[i]);
    }
    if (plan->has_splits)
        add_text(&key, judge.lengthen(judge.context, record, SPLIT_MOST_FUNCTIONS));
    LOCKED(&judging->lock);
    struct map_entry *entry = map_add(&plan->fate_by_key, key.data, key.size);
    return entry->value = entry->value ?: new_fate(plan, row, record, &after, differs);
}

static struct fate *recall_fate(struct judging *judging, const struct buffer *facts)
{
    LOCKED(&judging->lock);
    return map_get(&judging->plan->fate_by_facts, facts->data, facts->size);
}

static void remember_fate(struct judging *judging, const struct buffer *facts, struct fate *fate)
{
    LOCKED(&judging->lock);
    struct map *known = &judging->plan->fate_by_facts;
    if (known->keys.bytes > MOST_FACT_BYTES)
        map_release(known);
    map_add(known, facts->data, facts->size)->value = fate;
}

static bool judge_range(struct judging *judging, size_t thread, struct store *store, int64_t first,
                        int64_t last, struct error *error)
{
    struct plan *plan = judging->plan;
    GUARD(buffer_release) struct buffer facts = {.limit = GIB};
    GUARD(query_end) struct query row = query_start_sql(store, judging->sql);
    bind_integer(&row, plan->has_groupings);
    bind_integer(&row, first);
    bind_integer(&row, last);
    while (query_next(&row)) {
        make_key(&facts, &row, sqlite3_column_count(row.statement));
        struct fate *fate = recall_fate(judging, &facts);
        if (!fate) {
            if (!(fate = classify(judging, thread, &row, error)))
                return false;
            remember_fate(judging, &facts, fate);
        }
        plan->fate_of[column_integer(&row, NUMBER_COLUMN) - plan->first] = fate;
    }
    return query_finish(&row, error);
}

static void judge_part(void *context, size_t index, size_t thread)
{
    struct judging *judging = context;
    struct plan *plan = judging->plan;
    struct error error;
    int64_t first = plan->last_before + 1 + (int64_t)index * CRASHES_A_JOB;
    if (judging->failed)
        return;
    if (!judging->stores[thread])
        judging->stores[thread] = store_open_reader(store_path(plan->store), &error);
    if (judging->stores[thread] && judge_range(judging, thread, judging->stores[thread], first,
                                               MIN(first + CRASHES_A_JOB - 1, plan->last), &error))
        return;
    LOCKED(&judging->lock);
    if (!judging->failed)
        error_set(plan->error, "%s", error.message);
    judging->failed = true;
}

static void note_crash(struct fate *fate, int64_t crash)
{
    fate->sample = MIN(fate->sample ?: crash, crash);
    fate->last = MAX(fate->last, crash);
}

static void count_crash(struct plan *plan, int64_t crash)
{
    struct fate *fate = fate_of(plan, crash);
    if (!fate)
        return;
    fate->crashes++;
    note_crash(fate, crash);
}

static bool judge_new(struct judging *judging)
{
    struct plan *plan = judging->plan;
    size_t known = (size_t)(plan->last_before + 1 - plan->first),
           added = (size_t)(plan->last - plan->last_before);
    plan->fate_of = must_resize(plan->fate_of, known + added + 1, sizeof *plan->fate_of);
    memset(plan->fate_of + known, 0, added * sizeof *plan->fate_of);
    size_t jobs = (added + CRASHES_A_JOB - 1) / CRASHES_A_JOB;
    bool is_file = *sqlite3_db_filename(store_connection(plan->store), "main");
    if (is_file && jobs > 1 && parallel_width() <= plan->rejudging->threads)
        parallel_for(jobs, judge_part, judging);
    else
        judging->failed =
            !judge_range(judging, 0, plan->store, plan->last_before + 1, plan->last, plan->error);
    for (int64_t crash = plan->last_before + 1; crash <= plan->last; crash++)
        count_crash(plan, crash);
    return !judging->failed;
}

static bool judge_edited(struct judging *judging)
{
    struct plan *plan = judging->plan;
    bool lost_ends = false;
    FOR_EACH (crash, &plan->edited) {
        struct fate *before = TAKE(plan->fate_of[*crash - plan->first]);
        if (before)
            before->crashes--;
        if (before && (before->sample == *crash || before->last == *crash)) {
            before->sample = before->last = 0;
            lost_ends |= before->crashes > 0;
        }
        if (!judge_range(judging, 0, plan->store, *crash, *crash, plan->error))
            return false;
        count_crash(plan, *crash);
    }
    for (int64_t crash = plan->first; lost_ends && crash <= plan->last; crash++)
        if (fate_of(plan, crash))
            note_crash(fate_of(plan, crash), crash);
    return true;
}

bool plan_judge(struct plan *plan)
{
    GUARD(judging_release)
    struct judging judging = {plan, facts_sql(plan->rejudging), .lock = PTHREAD_MUTEX_INITIALIZER};
    return judge_new(&judging) && judge_edited(&judging);
}
