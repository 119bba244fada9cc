/* Turns rows of the crash table, whose columns are all numbers, into episodes. What a number stands for is
 * worked out once. */
#include "base/system/large.h"
#include "epidemiology/population/loader.h"

enum { MOST_KEY_COLUMNS = 4 };

/* What the values of some columns stand for. The hosts and types of a million crashes are too many for a map
 * to stay in the processor's cache, so the last answer for each value of the first column is kept apart. */
struct meanings {
    enum crash_column columns[MOST_KEY_COLUMNS];
    size_t count;
    struct meaning {
        uint32_t key[MOST_KEY_COLUMNS];
        void *value;
    } * last;
    struct map all; /* unused for a single column */
};

struct last_life {
    struct window certain;
    struct life *life;
};

struct crash_scan {
    struct loader *loader;
    struct population *population;
    const struct crash_table *table;
    const struct crash_row *row;
    bool with_ci, with_releases;
    struct meanings hosts, cpu_models, labels, modules, builds, types;
    struct map groups[GROUPINGS];
    struct map programs;          /* their names and build ids */
    struct last_life *last_lives; /* by the number of the name */
};

static void scan_release_guard(struct crash_scan *scan)
{
    for (struct meanings *meanings = &scan->hosts; meanings <= &scan->types; meanings++) {
        free(meanings->last);
        map_release(&meanings->all);
    }
    for (size_t i = 0; i < GROUPINGS; i++)
        map_release(&scan->groups[i]);
    map_release(&scan->programs);
    free(scan->last_lives);
}

static inline void *meaning(struct crash_scan *scan, struct meanings *meanings,
                            void *(*make)(struct crash_scan *))
{
    uint32_t key[MOST_KEY_COLUMNS] = {0};
    for (size_t i = 0; i < meanings->count; i++)
        key[i] = crash_value(scan->row, meanings->columns[i]);
    if (!meanings->last)
        meanings->last =
            must_allocate(column_size(scan->table, meanings->columns[0]), sizeof *meanings->last);
    struct meaning *last = &meanings->last[key[0]];
    if (last->value && !memcmp(last->key, key, sizeof key))
        return last->value;
    memcpy(last->key, key, sizeof key);
    if (meanings->count == 1)
        return last->value = make(scan);
    struct map_entry *entry = map_add(&meanings->all, key, sizeof key);
    if (!entry->value)
        entry->value = make(scan);
    return last->value = entry->value;
}

static const char *text_in(const struct crash_scan *scan, enum crash_column column)
{
    return crash_text(scan->table, column, crash_value(scan->row, column));
}

static void *allocate(struct crash_scan *scan, size_t size)
{
    return arena_allocate(&scan->population->arena, 1, size);
}

static void *make_host(struct crash_scan *scan)
{
    return host_name_for(scan->loader, text_in(scan, CRASH_HOST));
}

static void *make_cpu_model(struct crash_scan *scan)
{
    return trait_for(&scan->population->traits, DIMENSION_PLACE, "cpu_model", NULL,
                     text_in(scan, CRASH_CPU_MODEL));
}

struct label_traits {
    struct trait_set set;
    bool in_ci;
};

static void *make_labels(struct crash_scan *scan)
{
    struct label_traits *labels = allocate(scan, sizeof *labels);
    labels->set = traits_of_labels(&scan->population->traits, text_in(scan, CRASH_LABELS), NULL);
    labels->in_ci = !scan->with_ci && trait_set_value(&labels->set, "ci");
    return labels;
}

/* Filled in by name_modules, once every program is known. */
static void *make_modules(struct crash_scan *scan)
{
    return allocate(scan, sizeof(struct trait_set));
}

static bool name_modules(struct crash_scan *scan, struct error *error)
{
    for (size_t part = 1; scan->modules.last && part < column_size(scan->table, CRASH_MODULES); part++) {
        struct trait_set *set = scan->modules.last[part].value;
        if (!set)
            continue;
        struct query query =
            query_start(scan->loader->store, epidemiology_assets, "population/load.sql:part", (int64_t)part);
        if (query_next(&query))
            *set = traits_of_modules(&scan->population->traits, column_text(&query, 0), &scan->programs);
        if (!query_finish(&query, error))
            return false;
    }
    return true;
}

static void *make_build(struct crash_scan *scan)
{
    struct population *population = scan->population;
    const char *program = text_in(scan, CRASH_PROGRAM), *id = text_in(scan, CRASH_BUILD);
    struct population_build *build = allocate(scan, sizeof *build);
    build->program = trait_for(&population->traits, DIMENSION_PROGRAM, "program", NULL, program);
    build->id = trait_for(&population->traits, DIMENSION_BUILD, "build_id", program, id);
    build->seen = EMPTY_WINDOW;
    build->index = (uint32_t)population->builds++;
    if (scan->with_releases)
        build->release = arena_copy(&population->arena, text_in(scan, CRASH_RELEASE));
    if (program)
        map_add(&scan->programs, program, strlen(program))->value = build;
    if (id)
        map_add(&scan->programs, id, strlen(id))->value = build;
    return build;
}

/* The group is told by the first number and the second. */
static struct population_group *group_for(struct crash_scan *scan, enum grouping grouping, int64_t first,
                                          int64_t second, const char *name)
{
    int64_t key[] = {first, second};
    struct map_entry *entry = map_add(&scan->groups[grouping], key, sizeof key);
    if (!entry->value) {
        struct population_group *group = entry->value = allocate(scan, sizeof *group);
        group->name = arena_copy(&scan->population->arena, name);
        group->index = (uint32_t)scan->population->groups[grouping].count;
        *vector_add(&scan->population->groups[grouping]) = group;
    }
    return entry->value;
}

static void *make_type(struct crash_scan *scan)
{
    int64_t cluster = crash_value(scan->row, CRASH_CLUSTER), label = crash_value(scan->row, CRASH_LABEL),
            symbol = crash_value(scan->row, CRASH_SYMBOL);
    struct crash_type *type = allocate(scan, sizeof *type);
    struct population_group **group = type->group;
    group[BY_CLUSTER] = group_for(scan, BY_CLUSTER, cluster, 0, table_cluster_id(scan->table, cluster));
    group[BY_LABEL] = group_for(scan, BY_LABEL, label, 0, text_in(scan, CRASH_LABEL));
    group[BY_SYMBOL] = group_for(scan, BY_SYMBOL, symbol, 0, text_in(scan, CRASH_SYMBOL));
    group[BY_SITE] = group_for(scan, BY_SITE, label, symbol ? symbol : -cluster, NULL);
    if (!group[BY_CLUSTER]->signature)
        group[BY_CLUSTER]->signature = arena_copy(&scan->population->arena, text_in(scan, CRASH_CLUSTER));
    type->mechanism = mechanism_of(group[BY_LABEL]->name, text_in(scan, CRASH_TAGS), &type->mechanism_name);
    type->index = (uint32_t)scan->types.all.count;
    return type;
}

static struct life *life_of_row(struct crash_scan *scan, int64_t time)
{
    struct last_life *last = &scan->last_lives[crash_value(scan->row, CRASH_HOST)];
    if (!text_in(scan, CRASH_HOST) || (time >= last->certain.since && time < last->certain.until))
        return last->life;
    struct host_name *host = meaning(scan, &scan->hosts, make_host);
    struct life *life = life_at(scan->loader, host, time);
    /* At the edges of an unlisted life, a listed one may take the crash. */
    if (life->listed || !host->listed.count)
        *last = (struct last_life){life->alive, life};
    return life;
}

static struct episode episode_of_row(struct crash_scan *scan)
{
    const struct crash_row *row = scan->row;
    const struct label_traits *labels = meaning(scan, &scan->labels, make_labels);
    struct episode crash = {
        .time = time_of(row) < 0 ? NO_TIME : time_of(row),
        .type = meaning(scan, &scan->types, make_type),
        .build = meaning(scan, &scan->builds, make_build),
        .labels = &labels->set,
        .modules = meaning(scan, &scan->modules, make_modules),
        .cpu_model = meaning(scan, &scan->cpu_models, make_cpu_model),
        .cpu = (int32_t)crash_value(row, CRASH_CPU) - 1,
        .crashes = 1,
        .number = crash_value(row, CRASH_NUMBER),
    };
    uint32_t job[] = {crash_value(row, CRASH_HOST), crash_value(row, CRASH_LABELS)};
    if (labels->in_ci)
        crash.ci_job = (uint32_t)hash_bytes(job, sizeof job) | 1;
    else
        crash.life = life_of_row(scan, crash.time);
    crash.last = crash.time;
    return crash;
}

bool load_crashes(struct loader *loader, const struct population_options *options, struct error *error)
{
    GUARD(scan_release)
    struct crash_scan scan = {
        loader,
        loader->population,
        options->table,
        .with_ci = options->with_ci,
        .with_releases = options->only_count,
        .hosts = {{CRASH_HOST}, 1},
        .cpu_models = {{CRASH_CPU_MODEL}, 1},
        .labels = {{CRASH_LABELS}, 1},
        .modules = {{CRASH_MODULES}, 1},
        .builds = {{CRASH_BUILD, CRASH_PROGRAM, CRASH_RELEASE}, options->only_count ? 3 : 2},
        .types = {{CRASH_CLUSTER, CRASH_LABEL, CRASH_SYMBOL, CRASH_TAGS}, 4},
        .last_lives = must_allocate(column_size(options->table, CRASH_HOST), sizeof(struct last_life)),
    };
    size_t count = options->members->count;
    scan.population->episodes = (episode_list){must_allocate_large(count, sizeof(struct episode)), 0, count};
    FOR_EACH_MEMBER (member, options->members) {
        scan.row = member;
        struct episode crash = episode_of_row(&scan);
        crash.selected = options->selected && value_set_matches(options->selected, member);
        *vector_add(&scan.population->episodes) = crash;
    }
    return name_modules(&scan, error);
}
