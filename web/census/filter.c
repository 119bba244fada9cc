#include "web/census/filter.h"

#include "base/text.h"
#include "web/actions.h"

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

/* A debugger prints a function with its parameters, and a record has none. */
static char *without_parameters(char *text)
{
    size_t at = strlen(text);
    for (int depth = 0; at > 1 && (depth || text[at - 1] == ')');) {
        at--;
        depth += (text[at] == ')') - (text[at] == '(');
        if (!depth)
            text[at] = '\0';
    }
    return text;
}

static struct value_set matching(struct web_page *page, enum trait trait, const struct texts *texts,
                                 const char *text)
{
    struct value_set set = value_set_new(page, trait);
    const char *words[MOST_WORDS];
    size_t count = 0;
    char *rest = text_lower(without_parameters(arena_copy(page->arena, text)));
    while (rest) {
        const char *word = strsep(&rest, " \t");
        if (*word && count == MOST_WORDS)
            page_refuse(page, 400, "A search takes at most %d words.", MOST_WORDS);
        else if (*word)
            words[count++] = word;
    }
    texts_find(texts, words, count, set.has, set.size);
    return set;
}

static struct value_set clusters_matching(struct web_page *page, const char *words)
{
    return matching(page, TRAIT_CLUSTER, &page->website->census.signatures, words);
}

struct value_set names_matching(struct web_page *page, enum trait trait, const char *words)
{
    return matching(page, trait, &page->website->census.names, words);
}

struct value_set tags_having(struct web_page *page, const char *tag)
{
    struct value_set set = value_set_new(page, TRAIT_TAGS);
    FOR_EACH_ROW (row, &page->website->census)
        set.has[trait_of(row, TRAIT_TAGS)] = true;
    set.has[0] = false;
    for (size_t part = 1; part < set.size; part++) {
        if (!set.has[part])
            continue;
        struct query query = web_query(page->website->store, "part_has");
        bind_integer(&query, (int64_t)part);
        bind_text(&query, tag);
        set.has[part] = query_next(&query);
        page_check(page, query_finish(&query, page->error));
    }
    return set;
}

/* A set of labels is compact JSON, in which a quote that is not escaped can only bound a key or a value. */
static struct value_set labels_having(struct web_page *page, const char *pair)
{
    struct value_set set = value_set_new(page, TRAIT_LABELS);
    GUARD(json_decref)
    json_t *object =
        json_pack("{ss}", arena_copy_span(page->arena, pair, strcspn(pair, "=")), strchr(pair, '=') + 1);
    GUARD(free) char *text = object ? json_dumps(object, JSON_COMPACT | JSON_EMBED) : NULL;
    for (size_t part = 1; text && part < set.size; part++) {
        const char *found = text_numbered(&page->website->census.objects, part);
        while (found && *found && !set.has[part])
            set.has[part] = (found = strstr(found + 1, text)) && found[-1] != '\\';
    }
    return set;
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
    if (text && !time_parse_or_ago(text, time, page->error))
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
            NAMES[trait] && page->request ? json_member_text(page->request->query, NAMES[trait]) : NULL;
        if (name && *name)
            require_value(page, conditions, trait, page_name_number(page, name));
    }
}

/* A cluster that does not exist is as a program that does not: it has no crashes. */
static void read_cluster(struct web_page *page, struct conditions *conditions)
{
    const char *id = page_parameter(page, "cluster");
    int64_t number;
    if (!id)
        return;
    int status = action_find_cluster(page->website->store, id, &number, page->error);
    if (status == 404 || page_accept(page, status))
        require_value(page, conditions, TRAIT_CLUSTER, number);
}

static void read_cpu(struct web_page *page, struct conditions *conditions)
{
    const char *text = page_parameter(page, "cpu");
    int64_t cpu;
    if (text && text_to_integer(text, &cpu) && cpu >= 0 && cpu <= INT32_MAX)
        require_value(page, conditions, TRAIT_CPU, cpu + 1);
    else if (text)
        page_refuse(page, 400, "cpu: '%.40s' is not the number of a CPU.", text);
}

static void read_texts(struct web_page *page, struct conditions *conditions)
{
    const char *tag = page_parameter(page, "tag"), *pair = page_parameter(page, "labels"),
               *words = page_parameter(page, "q");
    if (tag)
        *vector_add(&conditions->sets) = tags_having(page, tag);
    if (pair && strchr(pair, '='))
        *vector_add(&conditions->sets) = labels_having(page, pair);
    else if (pair)
        page_refuse(page, 400, "labels: give KEY=VALUE, such as region=us-west.");
    if (words) {
        conditions->searched[0] = clusters_matching(page, words);
        conditions->searched[1] = names_matching(page, TRAIT_SYMBOL, words);
    }
}

/* With & and |, so that a pass over a million has no branch for the CPU to guess. */
static bool meets(const struct conditions *conditions, const struct crash_row *row)
{
    bool met = true;
    if (window_is_bounded(conditions->window))
        met = (int)(time_of(row) >= MAX(conditions->window.since, 0)) &
              (time_of(row) < conditions->window.until);
    FOR_EACH (set, &conditions->sets)
        met &= value_set_matches(set, row);
    if (conditions->searched[0].has)
        met &= (int)value_set_matches(&conditions->searched[0], row) |
               value_set_matches(&conditions->searched[1], row);
    return met;
}

member_list filter_members(struct web_page *page)
{
    if (!filter_is_set(page))
        return members_all(page);
    GUARD(conditions_release) struct conditions conditions = {ALL_TIME};
    read_cluster(page, &conditions);
    read_time(page, "since", &conditions.window.since);
    read_time(page, "until", &conditions.window.until);
    read_names(page, &conditions);
    read_cpu(page, &conditions);
    read_texts(page, &conditions);
    page->website->axis = axis_within(&page->website->whole_axis, conditions.window, time_now());
    member_list members = members_with_room(page);
    if (!page->failed)
        FOR_EACH_ROW (row, &page->website->census)
            members_offer(&members, row, meets(&conditions, row));
    return members;
}
