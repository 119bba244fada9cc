/* Turns rows of the crash table, whose columns are all numbers, into episodes. */
#include "epidemiology/population/loader.h"
#include "epidemiology/population/meanings.h"

struct crash_scan {
    struct row_scan rows;
    struct loader *loader;
    struct population *population;
    bool with_ci, with_releases;
    struct meanings hosts, cpu_models, labels, modules, builds, owns;
    struct map programs; /* their names and build ids */
    struct arena arena;
};

static void scan_release_guard(struct crash_scan *scan)
{
    for (struct meanings *meanings = &scan->hosts; meanings <= &scan->owns; meanings++)
        meanings_release(meanings);
    map_release(&scan->programs);
    arena_release(&scan->arena);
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

static void *make_host(struct row_scan *rows)
{
    struct crash_scan *scan = (struct crash_scan *)rows;
    struct met_host *host = arena_allocate(&scan->arena, 1, sizeof *host);
    host->name = host_name_for(scan->loader, text_in(rows, CRASH_HOST));
    return host;
}

static void *make_cpu_model(struct row_scan *rows)
{
    struct crash_scan *scan = (struct crash_scan *)rows;
    return trait_for(&scan->population->traits, DIMENSION_PLACE, "cpu_model", NULL,
                     text_in(rows, CRASH_CPU_MODEL));
}

static void *make_labels(struct row_scan *rows)
{
    struct crash_scan *scan = (struct crash_scan *)rows;
    struct trait_set *labels = allocate(scan, sizeof *labels);
    *labels = traits_of_labels(&scan->population->traits, text_in(rows, CRASH_LABELS), NULL);
    return labels;
}

/* Filled in by name_modules, once every program is known. */
static void *make_modules(struct row_scan *rows)
{
    struct crash_scan *scan = (struct crash_scan *)rows;
    return allocate(scan, sizeof(struct trait_set));
}

static bool name_modules(struct crash_scan *scan, struct error *error)
{
    const uint32_t *places = scan->modules.places;
    for (size_t part = 1; places && part < column_size(scan->rows.table, CRASH_MODULES); part++) {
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

static void *make_build(struct row_scan *rows)
{
    struct crash_scan *scan = (struct crash_scan *)rows;
    struct population *population = scan->population;
    const char *program = text_in(rows, CRASH_PROGRAM), *id = text_in(rows, CRASH_BUILD);
    struct population_build *build = allocate(scan, sizeof *build);
    build->program = trait_for(&population->traits, DIMENSION_PROGRAM, "program", NULL, program);
    build->id = trait_for(&population->traits, DIMENSION_BUILD, "build_id", program, id);
    build->seen = EMPTY_WINDOW;
    build->index = (uint32_t)population->builds.count;
    *vector_add(&population->builds) = build;
    if (scan->with_releases)
        build->release = arena_copy(&population->arena, text_in(rows, CRASH_RELEASE));
    if (program)
        map_add(&scan->programs, program, strlen(program))->value = build;
    if (id)
        map_add(&scan->programs, id, strlen(id))->value = build;
    return build;
}

static void *make_own_traits(struct row_scan *rows)
{
    struct crash_scan *scan = (struct crash_scan *)rows;
    struct own_traits *own = allocate(scan, sizeof *own);
    own->labels = meaning_of(rows, &scan->labels, make_labels);
    own->build = meaning_of(rows, &scan->builds, make_build);
    own->modules = meaning_of(rows, &scan->modules, make_modules);
    own->cpu_model = meaning_of(rows, &scan->cpu_models, make_cpu_model);
    own->in_ci = !scan->with_ci && trait_set_value(own->labels, "ci");
    return own;
}

static struct life *life_of_row(struct crash_scan *scan, int64_t time)
{
    if (!crash_value(scan->rows.row, CRASH_HOST))
        return NULL;
    struct met_host *host = meaning_of(&scan->rows, &scan->hosts, make_host);
    if (time >= host->certain.since && time < host->certain.until)
        return host->life;
    struct life *life = life_at(scan->loader, host->name, time);
    /* At the edges of an unlisted life, a listed one may take the crash. */
    if (life->listed || !host->name->listed.count)
        *host = (struct met_host){host->name, life->alive, life};
    return life;
}

/* Another thread may be setting its type. */
static void fill_episode(struct crash_scan *scan, struct episode *crash)
{
    const struct crash_row *row = scan->rows.row;
    crash->own = meaning_of(&scan->rows, &scan->owns, make_own_traits);
    crash->time = crash->last = time_of(row) < 0 ? NO_TIME : time_of(row);
    crash->cpu = (int32_t)crash_value(row, CRASH_CPU) - 1;
    crash->crashes = 1;
    crash->number = crash_value(row, CRASH_NUMBER);
    uint32_t job[] = {crash_value(row, CRASH_HOST), crash_value(row, CRASH_LABELS)};
    if (crash->own->in_ci)
        crash->ci_job = (uint32_t)hash_bytes(job, sizeof job) | 1;
    else
        crash->life = life_of_row(scan, crash->time);
}

bool load_crashes(struct loader *loader, const struct population_options *options, struct error *error)
{
    GUARD(scan_release)
    struct crash_scan scan = {
        {options->table},
        loader,
        loader->population,
        .with_ci = options->with_ci,
        .with_releases = options->only_count,
        .hosts = {{CRASH_HOST}, 1},
        .cpu_models = {{CRASH_CPU_MODEL}, 1},
        .labels = {{CRASH_LABELS}, 1},
        .modules = {{CRASH_MODULES}, 1},
        .builds = {{CRASH_BUILD, CRASH_PROGRAM, CRASH_RELEASE}, options->only_count ? 3 : 2},
        .owns = {{CRASH_LABELS, CRASH_MODULES, CRASH_CPU_MODEL, CRASH_BUILD, CRASH_PROGRAM, CRASH_RELEASE},
                 6},
    };
    struct episode *crash = scan.population->episodes.items;
    FOR_EACH_MEMBER (member, options->members) {
        scan.rows.row = member;
        fill_episode(&scan, crash);
        crash++->selected = options->selected && value_set_matches(options->selected, member);
    }
    return name_modules(&scan, error);
}
