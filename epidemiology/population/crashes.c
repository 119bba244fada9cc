/* Scans the table `crash`, whose columns are all numbers, and looks each number up once. */
#include "epidemiology/population/loader.h"
#include "schema/user_sql.h"

#define SQL(name) "population/load.sql:" name

enum crash_column {
    NUMBER,
    TIME,
    CPU,
    HOST,
    CPU_MODEL,
    LABELS,
    MODULES,
    PROGRAM,
    BUILD_ID,
    CLUSTER,
    LABEL,
    SYMBOL,
    TAGS,
    COLUMNS
};

/* The hosts and types of a million crashes are too many for their maps to stay in the processor's cache.
 * These hold the last answer for each number in one cache line. */
struct last_life {
    int64_t host;
    struct window certain;
    struct life *life;
};

struct last_type {
    int64_t key[TAGS - CLUSTER + 1];
    const struct crash_type *type;
};

enum { MOST_SLOTS = 1 << 20 };

struct crash_scan {
    struct loader *loader;
    struct population *population;
    int64_t row[COLUMNS];
    struct map seen[COLUMNS]; /* from the numbers in this column, and maybe the next ones, to their meaning */
    struct map groups[GROUPINGS];
    struct map programs;                 /* their names and build ids */
    VECTOR(struct last_life) last_lives; /* by the number of the name */
    VECTOR(struct last_type) last_types; /* by that of the cluster */
    struct error *error;
    bool with_ci, failed;
};

static void scan_release_guard(struct crash_scan *scan)
{
    for (size_t i = 0; i < COLUMNS; i++)
        map_release(&scan->seen[i]);
    for (size_t i = 0; i < GROUPINGS; i++)
        map_release(&scan->groups[i]);
    map_release(&scan->programs);
    vector_release(&scan->last_lives);
    vector_release(&scan->last_types);
}

/* A copy for the caller to free; NULL for the number 0. */
static char *look_up(struct crash_scan *scan, const char *sql, int64_t number, int column)
{
    if (!number)
        return NULL;
    struct query query = query_start(scan->loader->store, epidemiology_assets, sql);
    bind_integer(&query, number);
    char *text = query_next(&query) ? must_copy(column_text(&query, column)) : NULL;
    scan->failed = !query_finish(&query, scan->error) || scan->failed;
    return text;
}

static char *name_in(struct crash_scan *scan, enum crash_column column)
{
    return look_up(scan, SQL("name"), scan->row[column], 0);
}

static void *allocate(struct crash_scan *scan, size_t size)
{
    return arena_allocate(&scan->population->arena, 1, size);
}

static void *make_host(struct crash_scan *scan)
{
    GUARD(free) char *name = name_in(scan, HOST);
    return name ? host_name_for(scan->loader, name) : NULL;
}

static void *make_cpu_model(struct crash_scan *scan)
{
    GUARD(free) char *name = name_in(scan, CPU_MODEL);
    return trait_for(&scan->population->traits, DIMENSION_PLACE, "cpu_model", NULL, name);
}

struct labels {
    struct trait_set set;
    bool in_ci;
};

static void *make_labels(struct crash_scan *scan)
{
    GUARD(free) char *json = look_up(scan, SQL("part"), scan->row[LABELS], 0);
    struct labels *labels = allocate(scan, sizeof *labels);
    labels->set = traits_of_labels(&scan->population->traits, json, NULL);
    labels->in_ci = !scan->with_ci && trait_set_value(&labels->set, "ci");
    return labels;
}

/* Filled in by name_modules, once every program is known. */
static void *make_modules(struct crash_scan *scan)
{
    return allocate(scan, sizeof(struct trait_set));
}

static void name_modules(struct crash_scan *scan)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&scan->seen[MODULES], entry));) {
        int64_t number;
        memcpy(&number, entry->key, sizeof number);
        GUARD(free) char *json = look_up(scan, SQL("part"), number, 0);
        *(struct trait_set *)entry->value =
            traits_of_modules(&scan->population->traits, json, &scan->programs);
    }
}

static void *make_build(struct crash_scan *scan)
{
    struct population *population = scan->population;
    GUARD(free) char *program = name_in(scan, PROGRAM);
    GUARD(free) char *id = name_in(scan, BUILD_ID);
    struct population_build *build = allocate(scan, sizeof *build);
    *build =
        (struct population_build){trait_for(&population->traits, DIMENSION_PROGRAM, "program", NULL, program),
                                  trait_for(&population->traits, DIMENSION_BUILD, "build_id", program, id),
                                  EMPTY_WINDOW, (uint32_t)population->builds++};
    if (program)
        map_add(&scan->programs, program, strlen(program))->value = build;
    if (id)
        map_add(&scan->programs, id, strlen(id))->value = build;
    return build;
}

/* The group is told by the first number and the second. A new one has no name yet. */
static struct population_group *group_for(struct crash_scan *scan, enum grouping grouping, int64_t first,
                                          int64_t second)
{
    int64_t key[] = {first, second};
    struct map_entry *entry = map_add(&scan->groups[grouping], key, sizeof key);
    if (!entry->value) {
        struct population_group *group = entry->value = allocate(scan, sizeof *group);
        group->index = (uint32_t)scan->population->groups[grouping].count;
        *vector_add(&scan->population->groups[grouping]) = group;
    }
    return entry->value;
}

static void fill_text(struct crash_scan *scan, const char **text, const char *sql, enum crash_column of,
                      int column)
{
    GUARD(free) char *found = *text ? NULL : look_up(scan, sql, scan->row[of], column);
    if (found)
        *text = arena_copy(&scan->population->arena, found);
}

static void *make_type(struct crash_scan *scan)
{
    const int64_t *row = scan->row;
    struct crash_type *type = allocate(scan, sizeof *type);
    struct population_group **group = type->group;
    group[BY_CLUSTER] = group_for(scan, BY_CLUSTER, row[CLUSTER], 0);
    group[BY_LABEL] = group_for(scan, BY_LABEL, row[LABEL], 0);
    group[BY_SYMBOL] = group_for(scan, BY_SYMBOL, row[SYMBOL], 0);
    group[BY_SITE] = group_for(scan, BY_SITE, row[LABEL], row[SYMBOL] ? row[SYMBOL] : -row[CLUSTER]);
    fill_text(scan, &group[BY_CLUSTER]->name, SQL("cluster"), CLUSTER, 0);
    fill_text(scan, &group[BY_CLUSTER]->signature, SQL("cluster"), CLUSTER, 1);
    fill_text(scan, &group[BY_LABEL]->name, SQL("name"), LABEL, 0);
    fill_text(scan, &group[BY_SYMBOL]->name, SQL("name"), SYMBOL, 0);
    GUARD(free) char *tags = look_up(scan, SQL("part"), row[TAGS], 0);
    type->mechanism = mechanism_of(group[BY_LABEL]->name, tags, &type->mechanism_name);
    type->index = (uint32_t)scan->seen[CLUSTER].count;
    return type;
}

/* What the row's numbers from `first` to `last` stand for. */
static void *meaning(struct crash_scan *scan, enum crash_column first, enum crash_column last,
                     void *(*make)(struct crash_scan *))
{
    struct map_entry *entry =
        map_add(&scan->seen[first], &scan->row[first], (last - first + 1) * sizeof *scan->row);
    if (!entry->value)
        entry->value = make(scan);
    return entry->value;
}

static const struct crash_type *type_of_row(struct crash_scan *scan)
{
    size_t slot = (size_t)scan->row[CLUSTER] % MOST_SLOTS;
    while (scan->last_types.count <= slot)
        vector_add(&scan->last_types);
    struct last_type *last = &scan->last_types.items[slot];
    if (!last->type || memcmp(last->key, &scan->row[CLUSTER], sizeof last->key)) {
        memcpy(last->key, &scan->row[CLUSTER], sizeof last->key);
        last->type = meaning(scan, CLUSTER, TAGS, make_type);
    }
    return last->type;
}

static struct life *life_of_row(struct crash_scan *scan, int64_t time)
{
    size_t slot = (size_t)scan->row[HOST] % MOST_SLOTS;
    while (scan->last_lives.count <= slot)
        vector_add(&scan->last_lives);
    struct last_life *last = &scan->last_lives.items[slot];
    if (last->host == scan->row[HOST] && time >= last->certain.since && time < last->certain.until)
        return last->life;
    struct host_name *host = meaning(scan, HOST, HOST, make_host);
    struct life *life = host ? life_at(scan->loader, host, time) : NULL;
    /* At the edges of an unlisted life, a listed one may take the crash. */
    if (life && (life->listed || !host->listed.count))
        *last = (struct last_life){scan->row[HOST], life->alive, life};
    return life;
}

static void add_crash(struct crash_scan *scan, const struct query *query, bool selected)
{
    struct maybe time = column_maybe(query, TIME), cpu = column_maybe(query, CPU);
    for (int column = HOST; column < COLUMNS; column++)
        scan->row[column] = column_integer(query, column);
    const struct labels *labels = meaning(scan, LABELS, LABELS, make_labels);
    struct episode crash = {
        .time = time.known ? time.value : NO_TIME,
        .type = type_of_row(scan),
        .build = meaning(scan, PROGRAM, BUILD_ID, make_build),
        .labels = &labels->set,
        .modules = meaning(scan, MODULES, MODULES, make_modules),
        .cpu_model = meaning(scan, CPU_MODEL, CPU_MODEL, make_cpu_model),
        .cpu = cpu.known && cpu.value >= 0 && cpu.value < MOST_CPUS ? (int32_t)cpu.value : -1,
        .crashes = 1,
        .selected = selected,
        .number = (uint32_t)column_integer(query, NUMBER),
    };
    if (labels->in_ci)
        crash.ci_job =
            (uint32_t)hash_bytes((int64_t[]){scan->row[HOST], scan->row[LABELS]}, 2 * sizeof(int64_t)) | 1;
    crash.life = crash.ci_job ? NULL : life_of_row(scan, crash.time);
    crash.last = crash.time;
    *vector_add(&scan->population->episodes) = crash;
}

typedef VECTOR(uint64_t) number_list;

static bool select_numbers(struct store *store, const char *where, number_list *numbers, struct error *error)
{
    GUARD(query_end) struct query query = {0};
    if (!user_cohort_start(store, where, &query, NULL, error))
        return false;
    while (query_next(&query))
        *vector_add(numbers) = (uint64_t)column_integer(&query, 0);
    return query_finish(&query, error);
}

bool load_crashes(struct loader *loader, const struct population_options *options, struct error *error)
{
    GUARD(vector_release) number_list selected = {0};
    if (options->where && !select_numbers(loader->store, options->where, &selected, error))
        return failure_within(error, "--where");

    GUARD(scan_release)
    struct crash_scan scan = {loader, loader->population, .error = error, .with_ci = options->with_ci};
    GUARD(query_end) struct query query = query_start(loader->store, epidemiology_assets, SQL("crashes"));
    bind_integer(&query, window_is_bounded(options->window));
    bind_integer(&query, options->window.since);
    bind_integer(&query, options->window.until);
    while (!scan.failed && query_next(&query)) {
        uint64_t number = (uint64_t)column_integer(&query, NUMBER), *floor = vector_floor(&selected, number);
        add_crash(&scan, &query, floor && *floor == number);
    }
    name_modules(&scan);
    return !scan.failed && query_finish(&query, error);
}
