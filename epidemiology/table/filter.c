#include "epidemiology/table/filter.h"

#include "base/time.h"
#include "record/json.h"
#include "schema/crashes/clusters.h"
#include "schema/query.h"
#include "schema/search/search.h"
#include "schema/search/words.h"

#include <ctype.h>
#include <strings.h>

/* So that a few typed words give nothing rather than something else. */
enum { LEAST_PASTED_WORDS = 4 };

/* One filter, while its crashes are being chosen. */
struct filter_choice {
    const struct filter_kind *kind;
    const struct crash_table *table;
    struct store *store;
    struct arena *arena;
    struct error *error;
    bool with_messages;
    VECTOR(struct value_set) sets;
};

/* It is empty, and its address holds until the next is added. */
static struct value_set *add_set(struct filter_choice *choice, enum crash_column column)
{
    struct value_set *set = vector_add(&choice->sets);
    *set = value_set_new(choice->arena, choice->table, column);
    return set;
}

static bool read_time(const char *text, int64_t *time, struct error *error)
{
    return time_parse_or_ago(text, time, error) ||
           failure(error, "%s, or as how long ago, such as 7d", error->message);
}

static bool read_since(struct crash_filter *filter, const char *text, struct error *error)
{
    return read_time(text, &filter->window.since, error);
}

static bool read_until(struct crash_filter *filter, const char *text, struct error *error)
{
    return read_time(text, &filter->window.until, error);
}

bool name_number(struct store *store, const char *name, int64_t *number, struct error *error)
{
    struct query query = query_start(store, epidemiology_assets, "table/table.sql:name_number", name);
    return query_number(query, number, error);
}

static bool choose_name(struct filter_choice *choice, const char *text)
{
    int64_t number;
    if (!name_number(choice->store, text, &number, choice->error))
        return false;
    value_set_add(add_set(choice, choice->kind->column), number);
    return true;
}

static bool choose_cluster(struct filter_choice *choice, const char *text)
{
    int64_t number = 0;
    if (!cluster_find(choice->store, text, &number, choice->error))
        return false;
    value_set_add(add_set(choice, CRASH_CLUSTER), number);
    return true;
}

static bool read_cpu(UNUSED struct crash_filter *filter, const char *text, struct error *error)
{
    int64_t cpu;
    if (text_to_integer(text, &cpu) && cpu >= 0 && cpu <= INT32_MAX)
        return true;
    return failure(error, "'%.40s' is not the number of a CPU", text);
}

static bool choose_cpu(struct filter_choice *choice, const char *text)
{
    value_set_add(add_set(choice, CRASH_CPU), strtoll(text, NULL, 10) + 1);
    return true;
}

static bool read_words(UNUSED struct crash_filter *filter, const char *text, struct error *error)
{
    return strlen(text) <= LONGEST_SEARCH ||
           failure(error, "a search has at most %d KiB", LONGEST_SEARCH / 1024);
}

/* On many short texts this is far quicker than strcasestr, which prepares the word anew for each. */
static bool holds_word(const char *text, const char *word)
{
    const char first[] = {(char)tolower((unsigned char)*word), (char)toupper((unsigned char)*word), '\0'};
    size_t length = strlen(word);
    for (const char *at = text; (at = strpbrk(at, first)); at++)
        if (!strncasecmp(at, word, length))
            return true;
    return false;
}

struct value_set values_with_words(struct arena *arena, const struct crash_table *table,
                                   enum crash_column column, const char *text)
{
    struct value_set set = value_set_new(arena, table, column);
    GUARD(vector_release) text_list words = typed_words(arena, text);
    for (size_t value = 1; value < set.size; value++) {
        const char *searched = crash_text(table, column, value);
        size_t held = 0;
        while (searched && held < words.count && holds_word(searched, words.items[held]))
            held++;
        set.has[value] = held && held == words.count;
    }
    return set;
}

static bool choose_words(struct filter_choice *choice, const char *text)
{
    GUARD(search_release)
    struct search search = {choice->store, text, choice->with_messages, LEAST_PASTED_WORDS};
    if (!search_clusters(&search, choice->error))
        return false;
    struct value_set *clusters = add_set(choice, CRASH_CLUSTER);
    FOR_EACH (found, &search.found)
        value_set_add(clusters, found->cluster);
    /* The table may be ahead of the index. */
    *vector_add(&choice->sets) = values_with_words(choice->arena, choice->table, CRASH_SYMBOL, text);
    return true;
}

/* The parts that hold the one item of `container`, whose reference is taken. They are compact JSON, in which
 * a quote that is not escaped can only bound a key or a value. */
static struct value_set parts_holding(struct arena *arena, const struct crash_table *table,
                                      enum crash_column column, json_t *container)
{
    struct value_set set = value_set_new(arena, table, column);
    GUARD(free) char *item = container ? json_dumps(container, JSON_COMPACT | JSON_EMBED) : NULL;
    json_decref(container);
    for (size_t part = 1; item && part < set.size; part++) {
        const char *at = crash_text(table, column, part);
        while (at && !set.has[part] && (at = strstr(at + 1, item)))
            set.has[part] = strchr("[{,", at[-1]) != NULL;
    }
    return set;
}

struct value_set tags_having(struct arena *arena, const struct crash_table *table, const char *tag)
{
    return parts_holding(arena, table, CRASH_TAGS, json_pack("[s]", tag));
}

static bool choose_tag(struct filter_choice *choice, const char *text)
{
    *vector_add(&choice->sets) = tags_having(choice->arena, choice->table, text);
    return true;
}

static bool read_pair(UNUSED struct crash_filter *filter, const char *text, struct error *error)
{
    return strchr(text, '=') || failure(error, "give KEY=VALUE, such as region=us-west");
}

static bool choose_pair(struct filter_choice *choice, const char *text)
{
    size_t key_length = strcspn(text, "=");
    json_t *pair = json_pack("{s%s}", text, key_length, text + key_length + 1);
    *vector_add(&choice->sets) = parts_holding(choice->arena, choice->table, CRASH_LABELS, pair);
    return true;
}

unsigned states_named(const char *text)
{
    unsigned all = (1U << STATE_COUNT) - 1;
    if (text_equal(text, "unresolved"))
        return 1U << STATE_OPEN | 1U << STATE_REGRESSED;
    return text_equal(text, "all") ? all : all & 1U << cluster_state_named(text);
}

static bool read_state(UNUSED struct crash_filter *filter, const char *text, struct error *error)
{
    return states_named(text) ||
           failure(error, "there is no '%.40s'; give open, regressed, unresolved, resolved, ignored or all",
                   text);
}

const uint8_t *cluster_states(struct arena *arena, const struct crash_table *table, struct store *store,
                              struct error *error)
{
    size_t size = column_size(table, CRASH_CLUSTER);
    uint8_t *states = arena_allocate(arena, size, 1);
    struct query query = query_start(store, epidemiology_assets, "table/table.sql:states");
    while (query_next(&query))
        if ((size_t)column_integer(&query, 0) < size)
            states[column_integer(&query, 0)] = (uint8_t)cluster_state_named(column_text(&query, 1));
    return query_finish(&query, error) ? states : NULL;
}

static bool choose_state(struct filter_choice *choice, const char *text)
{
    const uint8_t *states = cluster_states(choice->arena, choice->table, choice->store, choice->error);
    struct value_set *set = add_set(choice, CRASH_CLUSTER);
    unsigned wanted = states_named(text);
    for (size_t cluster = 1; states && cluster < set->size; cluster++)
        set->has[cluster] = wanted >> states[cluster] & 1;
    return states != NULL;
}

#define FILTER_KIND(name, flag, value, help, ...) {name, flag, __VA_ARGS__},
const struct filter_kind FILTER_KINDS[] = {CRASH_FILTERS(FILTER_KIND){0}};

const struct filter_kind *filter_named(const char *name)
{
    for (const struct filter_kind *kind = FILTER_KINDS; kind->name; kind++)
        if (text_equal(kind->name, name))
            return kind;
    return NULL;
}

bool filter_set(struct crash_filter *filter, const struct filter_kind *kind, const char *text,
                struct arena *arena, struct error *error)
{
    char *value = arena_copy(arena, text ?: "");
    /* A name may end in a space. */
    if (kind->choose != choose_name)
        value = text_trim(value);
    if (*value && kind->read && !kind->read(filter, value, error))
        return false;
    filter->values[kind - FILTER_KINDS] = *value ? value : NULL;
    return true;
}

bool filter_has_terms(const struct crash_filter *filter)
{
    for (size_t i = 0; i < FILTER_COUNT; i++)
        if (filter->values[i] && FILTER_KINDS[i].choose)
            return true;
    return false;
}

/* A list that has no room yet stands for all crashes. */
static void narrow(member_list *members, const struct crash_table *table, const struct value_set *sets,
                   size_t count)
{
    if (!members->items && count == 1) {
        *members = members_in(table, sets);
        return;
    }
    if (!members->items)
        *members = members_within(table, ALL_TIME);
    members_keep(members, sets, count);
}

bool filter_select(const struct crash_filter *filter, const struct crash_table *table, struct store *store,
                   member_list *members, struct error *error)
{
    *members = (member_list){0};
    for (size_t i = 0; i < FILTER_COUNT; i++) {
        if (!filter->values[i] || !FILTER_KINDS[i].choose)
            continue;
        GUARD(arena_release) struct arena arena = {0};
        struct filter_choice choice = {&FILTER_KINDS[i], table, store, &arena, error, filter->with_messages};
        bool chosen = choice.kind->choose(&choice, filter->values[i]);
        if (chosen)
            narrow(members, table, choice.sets.items, choice.sets.count);
        vector_release(&choice.sets);
        if (!chosen)
            return false;
    }
    if (members->items)
        members_keep_within(members, filter->window);
    else
        *members = members_within(table, filter->window);
    return true;
}
