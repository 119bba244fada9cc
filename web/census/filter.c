#include "web/census/filter.h"

#include "base/text.h"
#include "schema/crashes/clusters.h"

enum { MOST_WORDS = 8, CARRIED = 4 };

const char *const FILTER_NAMES[] = {"since",  "until",    "program",   "label", "q",   "host",   "cluster",
                                    "symbol", "build_id", "cpu_model", "cpu",   "tag", "labels", NULL};

static const char *with_filter(const struct web_page *page, const char *address, size_t most)
{
    for (size_t i = 0; i < most && FILTER_NAMES[i]; i++)
        address = address_with(page->arena, address, FILTER_NAMES[i], page_parameter(page, FILTER_NAMES[i]));
    return address;
}

const char *filter_carried(const struct web_page *page, const char *address)
{
    return with_filter(page, address, CARRIED);
}

const char *filter_kept(const struct web_page *page, const char *address)
{
    return with_filter(page, address, SIZE_MAX);
}

bool filter_is_set(const struct web_page *page)
{
    return *filter_kept(page, "") != '\0';
}

struct words {
    const char *items[MOST_WORDS];
    size_t count;
};

static struct words split_words(struct web_page *page, const char *text)
{
    struct words words = {0};
    for (char *rest = arena_copy(page->arena, text); rest;) {
        const char *word = strsep(&rest, " \t");
        if (*word && words.count == MOST_WORDS)
            page_refuse(page, 400, "A search takes at most %d words.", MOST_WORDS);
        else if (*word)
            words.items[words.count++] = word;
    }
    return words;
}

/* The query takes a LIKE pattern for the first word, and gives numbers with their texts. */
static struct value_set matching(struct web_page *page, enum trait trait, struct query query,
                                 const char *text)
{
    struct value_set set = value_set_new(page, trait);
    struct words words = split_words(page, text);
    /* Wildcards in the word only let more through, and all is checked again below. */
    bind_text(&query, arena_format(page->arena, "%%%.64s%%", words.count ? words.items[0] : ""));
    while (query_next(&query)) {
        bool has_all = true;
        FOR_EACH (word, &words)
            has_all = has_all && strcasestr(column_text(&query, 1), *word);
        if (has_all)
            value_set_add(&set, column_integer(&query, 0));
    }
    page_check(page, query_finish(&query, page->error));
    return set;
}

struct value_set clusters_matching(struct web_page *page, const char *words)
{
    return matching(page, TRAIT_CLUSTER, web_query(page->website->store, "signatures_like"), words);
}

struct value_set names_matching(struct web_page *page, enum trait trait, const char *words)
{
    return matching(page, trait, web_query(page->website->store, "names_like"), words);
}

/* Of the parts that crashes have for a trait, those with this value: under a key, or for NULL anywhere. */
static struct value_set parts_having(struct web_page *page, enum trait trait, const char *key,
                                     const char *value)
{
    struct value_set used = value_set_new(page, trait), set = value_set_new(page, trait);
    FOR_EACH (row, &page->website->census.rows)
        used.has[row->traits[trait]] = true;
    for (size_t part = 1; part < used.size; part++) {
        if (!used.has[part])
            continue;
        struct query query = web_query(page->website->store, "part_has");
        bind_integer(&query, (int64_t)part);
        bind_text(&query, key);
        bind_text(&query, value);
        set.has[part] = query_next(&query);
        page_check(page, query_finish(&query, page->error));
    }
    return set;
}

struct value_set tags_having(struct web_page *page, const char *tag)
{
    return parts_having(page, TRAIT_TAGS, NULL, tag);
}

struct conditions {
    struct window window;
    VECTOR(struct value_set) sets; /* a crash is in each */
    struct value_set searched[2];  /* and in either of these, if there are words */
};

static void conditions_release_guard(struct conditions *conditions)
{
    vector_release(&conditions->sets);
}

static void require_value(struct web_page *page, struct conditions *conditions, enum trait trait,
                          int64_t value)
{
    struct value_set *set = vector_add(&conditions->sets);
    *set = value_set_new(page, trait);
    value_set_add(set, value);
}

static void read_time(struct web_page *page, const char *name, int64_t *time)
{
    const char *text = page_parameter(page, name);
    int64_t ago;
    if (text && duration_parse(text, &ago))
        *time = time_now() - ago;
    else if (text && !time_parse(text, time, page->error))
        page_refuse(page, 400, "%s: %s", name, page->error->message);
}

static void read_names(struct web_page *page, struct conditions *conditions)
{
    static const char *const NAMES[TRAIT_COUNT] = {
        [TRAIT_HOST] = "host",           [TRAIT_PROGRAM] = "program", [TRAIT_LABEL] = "label",
        [TRAIT_CPU_MODEL] = "cpu_model", [TRAIT_BUILD] = "build_id",  [TRAIT_SYMBOL] = "symbol"};
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        /* Untrimmed, as a name may end in a space. */
        const char *name =
            NAMES[trait] && page->request ? member_text(page->request->query, NAMES[trait]) : NULL;
        if (name && *name)
            require_value(page, conditions, trait, page_name_number(page, name));
    }
}

static void read_others(struct web_page *page, struct conditions *conditions)
{
    const char *text;
    int64_t number = 0;
    if ((text = page_parameter(page, "cluster")) &&
        !cluster_find(page->website->store, text, &number, page->error))
        page_refuse(page, 400, "%s", page->error->message);
    if (text)
        require_value(page, conditions, TRAIT_CLUSTER, number);
    if ((text = page_parameter(page, "cpu")) &&
        (!text_to_integer(text, &number) || number < 0 || number > INT32_MAX))
        page_refuse(page, 400, "cpu: '%.40s' is not the number of a CPU.", text);
    else if (text)
        require_value(page, conditions, TRAIT_CPU, number + 1);
    if ((text = page_parameter(page, "tag")))
        *vector_add(&conditions->sets) = tags_having(page, text);
    if ((text = page_parameter(page, "labels")) && !strchr(text, '='))
        page_refuse(page, 400, "labels: give KEY=VALUE, such as region=us-west.");
    else if (text)
        *vector_add(&conditions->sets) =
            parts_having(page, TRAIT_LABELS, arena_copy_span(page->arena, text, strcspn(text, "=")),
                         strchr(text, '=') + 1);
    if ((text = page_parameter(page, "q"))) {
        conditions->searched[0] = clusters_matching(page, text);
        conditions->searched[1] = names_matching(page, TRAIT_SYMBOL, text);
    }
}

static bool meets(const struct conditions *conditions, const struct crash_row *row)
{
    if (window_is_bounded(conditions->window) &&
        (row->time < MAX(conditions->window.since, 0) || row->time >= conditions->window.until))
        return false;
    FOR_EACH (set, &conditions->sets)
        if (!value_set_matches(set, row))
            return false;
    return !conditions->searched[0].has || value_set_matches(&conditions->searched[0], row) ||
           value_set_matches(&conditions->searched[1], row);
}

member_list filter_members(struct web_page *page)
{
    if (!filter_is_set(page))
        return members_all(page);
    GUARD(conditions_release) struct conditions conditions = {ALL_TIME};
    read_time(page, "since", &conditions.window.since);
    read_time(page, "until", &conditions.window.until);
    read_names(page, &conditions);
    read_others(page, &conditions);
    page->website->axis = axis_within(&page->website->whole_axis, conditions.window, time_now());
    member_list members = {0};
    if (!page->failed)
        FOR_EACH (row, &page->website->census.rows)
            if (meets(&conditions, row))
                *vector_add(&members) = row;
    return members;
}
