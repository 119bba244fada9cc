/* Turns rows of the crash table, whose columns are all numbers, into episodes. What a number stands for is
 * worked out once. */
#include "base/system/large.h"
#include "epidemiology/population/loader.h"

enum { MOST_KEY_COLUMNS = 4 };

/* What the values of some columns stand for. The hosts and types of a million crashes are too many for a map
 * to stay in the processor's cache, so the first meaning with each value of the first column is found without
 * one. */
struct meaning {
    uint32_t key[MOST_KEY_COLUMNS];
    void *value;
};

struct meanings {
    enum crash_column columns[MOST_KEY_COLUMNS];
    size_t count;
    VECTOR(struct meaning) firsts;
    uint32_t *places; /* by the first column's value: its place in `firsts`, plus one */
    struct map others;
};

struct crash_scan {
    struct loader *loader;
    struct population *population;
    const struct crash_table *table;
    const struct crash_row *row;
    bool with_ci, with_releases;
    struct meanings hosts, cpu_models, labels, modules, builds;
    struct meanings of_cluster, of_label, of_symbol, of_site, of_site_without_symbol, types;
    struct map programs; /* their names and build ids */
    uint32_t type_count;
    struct arena arena;
};

static void scan_release_guard(struct crash_scan *scan)
{
    for (struct meanings *meanings = &scan->hosts; meanings <= &scan->types; meanings++) {
        vector_release(&meanings->firsts);
        free(meanings->places);
        map_release(&meanings->others);
    }
    map_release(&scan->programs);
    arena_release(&scan->arena);
}

typedef void *meaning_maker(struct crash_scan *scan);

static void *other_meaning(struct crash_scan *scan, struct meanings *meanings, struct meaning wanted,
                           meaning_maker *make)
{
    if (!meanings->places)
        meanings->places = must_allocate(column_size(scan->table, meanings->columns[0]), sizeof(uint32_t));
    if (!meanings->places[wanted.key[0]]) {
        wanted.value = make(scan);
        *vector_add(&meanings->firsts) = wanted;
        meanings->places[wanted.key[0]] = (uint32_t)meanings->firsts.count;
        return wanted.value;
    }
    struct map_entry *entry = map_add(&meanings->others, wanted.key, sizeof wanted.key);
    if (!entry->value)
        entry->value = make(scan);
    return entry->value;
}

static inline void *meaning(struct crash_scan *scan, struct meanings *meanings, meaning_maker *make)
{
    uint32_t first = crash_value(scan->row, meanings->columns[0]);
    uint32_t place = meanings->places ? meanings->places[first] : 0;
    const struct meaning *known = place ? &meanings->firsts.items[place - 1] : NULL;
    for (size_t i = 1; known && i < meanings->count; i++)
        if (known->key[i] != crash_value(scan->row, meanings->columns[i]))
            known = NULL;
    if (known)
        return known->value;
    struct meaning wanted = {0};
    for (size_t i = 0; i < meanings->count; i++)
        wanted.key[i] = crash_value(scan->row, meanings->columns[i]);
    return other_meaning(scan, meanings, wanted, make);
}

static const char *text_in(const struct crash_scan *scan, enum crash_column column)
{
    return crash_text(scan->table, column, crash_value(scan->row, column));
}

static void *allocate(struct crash_scan *scan, size_t size)
{
    return arena_allocate(&scan->population->arena, 1, size);
}

/* A name, and the life that it had at its last crash. */
struct met_host {
    struct host_name *name;
    struct window certain;
    struct life *life;
};

static void *make_host(struct crash_scan *scan)
{
    struct met_host *host = arena_allocate(&scan->arena, 1, sizeof *host);
    host->name = host_name_for(scan->loader, text_in(scan, CRASH_HOST));
    return host;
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
    const uint32_t *places = scan->modules.places;
    for (size_t part = 1; places && part < column_size(scan->table, CRASH_MODULES); part++) {
        if (!places[part])
            continue;
        struct trait_set *set = scan->modules.firsts.items[places[part] - 1].value;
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
    build->index = (uint32_t)population->builds.count;
    *vector_add(&population->builds) = build;
    if (scan->with_releases)
        build->release = arena_copy(&population->arena, text_in(scan, CRASH_RELEASE));
    if (program)
        map_add(&scan->programs, program, strlen(program))->value = build;
    if (id)
        map_add(&scan->programs, id, strlen(id))->value = build;
    return build;
}

static struct population_group *add_group(struct crash_scan *scan, enum grouping grouping, const char *name)
{
    struct population_group *group = allocate(scan, sizeof *group);
    group->name = arena_copy(&scan->population->texts, name);
    group->index = (uint32_t)scan->population->groups[grouping].count;
    return *vector_add(&scan->population->groups[grouping]) = group;
}

static void *make_cluster(struct crash_scan *scan)
{
    uint32_t number = crash_value(scan->row, CRASH_CLUSTER);
    struct population_group *group = add_group(scan, BY_CLUSTER, table_cluster_id(scan->table, number));
    group->number = number;
    group->signature = arena_copy(&scan->population->texts, text_in(scan, CRASH_CLUSTER));
    return group;
}

static void *make_label(struct crash_scan *scan)
{
    return add_group(scan, BY_LABEL, text_in(scan, CRASH_LABEL));
}

static void *make_symbol(struct crash_scan *scan)
{
    return add_group(scan, BY_SYMBOL, text_in(scan, CRASH_SYMBOL));
}

static void *make_site(struct crash_scan *scan)
{
    return add_group(scan, BY_SITE, NULL);
}

static void *make_type(struct crash_scan *scan)
{
    struct crash_type *type = allocate(scan, sizeof *type);
    struct population_group **group = type->group;
    bool has_symbol = crash_value(scan->row, CRASH_SYMBOL);
    group[BY_CLUSTER] = meaning(scan, &scan->of_cluster, make_cluster);
    group[BY_LABEL] = meaning(scan, &scan->of_label, make_label);
    group[BY_SYMBOL] = meaning(scan, &scan->of_symbol, make_symbol);
    group[BY_SITE] = meaning(scan, has_symbol ? &scan->of_site : &scan->of_site_without_symbol, make_site);
    type->mechanism = mechanism_of(group[BY_LABEL]->name, text_in(scan, CRASH_TAGS), &type->mechanism_name);
    type->index = scan->type_count++;
    return type;
}

static struct life *life_of_row(struct crash_scan *scan, int64_t time)
{
    if (!crash_value(scan->row, CRASH_HOST))
        return NULL;
    struct met_host *host = meaning(scan, &scan->hosts, make_host);
    if (time >= host->certain.since && time < host->certain.until)
        return host->life;
    struct life *life = life_at(scan->loader, host->name, time);
    /* At the edges of an unlisted life, a listed one may take the crash. */
    if (life->listed || !host->name->listed.count)
        *host = (struct met_host){host->name, life->alive, life};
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
        .of_cluster = {{CRASH_CLUSTER}, 1},
        .of_label = {{CRASH_LABEL}, 1},
        .of_symbol = {{CRASH_SYMBOL}, 1},
        .of_site = {{CRASH_SYMBOL, CRASH_LABEL}, 2},
        .of_site_without_symbol = {{CRASH_CLUSTER, CRASH_LABEL}, 2},
    };
    size_t count = options->members->count;
    scan.population->episodes = (episode_list){must_allocate_large(count, sizeof(struct episode)), 0, count};
    FOR_EACH_MEMBER (member, options->members) {
        scan.row = member;
        struct episode crash = episode_of_row(&scan);
        crash.selected = options->selected && value_set_matches(options->selected, member);
        scan.population->episodes.items[scan.population->episodes.count++] = crash;
    }
    return name_modules(&scan, error);
}
