/* Gives each crash its type, and each type its groups. */
#include "epidemiology/population/loader.h"
#include "epidemiology/population/meanings.h"

struct type_scan {
    struct row_scan rows;
    struct population *population;
    bool with_symbols;
    struct meanings clusters, labels, symbols, sites, sites_without_symbol, types;
    uint32_t type_count;
};

static struct population_group *add_group(struct row_scan *rows, enum grouping grouping)
{
    struct population *population = ((struct type_scan *)rows)->population;
    struct population_group *group = arena_allocate(&population->type_arena, 1, sizeof *group);
    group->index = (uint32_t)population->groups[grouping].count;
    return *vector_add(&population->groups[grouping]) = group;
}

static void *make_cluster(struct row_scan *rows)
{
    return add_group(rows, BY_CLUSTER);
}

static void *make_label(struct row_scan *rows)
{
    struct population_group *group = add_group(rows, BY_LABEL);
    group->name = arena_copy(&((struct type_scan *)rows)->population->texts, text_in(rows, CRASH_LABEL));
    return group;
}

static void *make_symbol(struct row_scan *rows)
{
    return add_group(rows, BY_SYMBOL);
}

static void *make_site(struct row_scan *rows)
{
    return add_group(rows, BY_SITE);
}

static void *make_type(struct row_scan *rows)
{
    struct type_scan *scan = (struct type_scan *)rows;
    struct crash_type *type = arena_allocate(&scan->population->type_arena, 1, sizeof *type);
    struct population_group **group = type->group;
    bool has_symbol = crash_value(rows->row, CRASH_SYMBOL);
    group[BY_CLUSTER] = meaning_of(rows, &scan->clusters, make_cluster);
    group[BY_LABEL] = meaning_of(rows, &scan->labels, make_label);
    if (scan->with_symbols) {
        group[BY_SYMBOL] = meaning_of(rows, &scan->symbols, make_symbol);
        group[BY_SITE] = meaning_of(rows, has_symbol ? &scan->sites : &scan->sites_without_symbol, make_site);
    }
    type->index = scan->type_count++;
    return type;
}

static void name_type(struct crash_type *type, const struct row_scan *rows, struct arena *texts)
{
    struct population_group *cluster = type->group[BY_CLUSTER], *symbol = type->group[BY_SYMBOL];
    if (!cluster->name) {
        cluster->number = crash_value(rows->row, CRASH_CLUSTER);
        cluster->name = arena_copy(texts, table_cluster_id(rows->table, cluster->number));
        cluster->signature = arena_copy(texts, text_in(rows, CRASH_CLUSTER));
    }
    if (symbol && !symbol->name)
        symbol->name = arena_copy(texts, text_in(rows, CRASH_SYMBOL));
    type->mechanism =
        mechanism_of(type->group[BY_LABEL]->name, text_in(rows, CRASH_TAGS), &type->mechanism_name);
}

void find_types(struct population *population, const struct population_options *options)
{
    struct type_scan scan = {
        {options->table},
        population,
        .with_symbols = options->with_symbols,
        .clusters = {{CRASH_CLUSTER}, 1},
        .labels = {{CRASH_LABEL}, 1},
        .symbols = {{CRASH_SYMBOL}, 1},
        .sites = {{CRASH_SYMBOL, CRASH_LABEL}, 2},
        .sites_without_symbol = {{CRASH_CLUSTER, CRASH_LABEL}, 2},
        .types = {{CRASH_CLUSTER, CRASH_LABEL, CRASH_SYMBOL, CRASH_TAGS}, 4},
    };
    struct episode *episode = population->episodes.items;
    FOR_EACH_MEMBER (member, options->members) {
        scan.rows.row = member;
        struct crash_type *type = meaning_of(&scan.rows, &scan.types, make_type);
        bool is_wanted = !options->selected || value_set_matches(options->selected, member);
        if (is_wanted && !type->mechanism_name)
            name_type(type, &scan.rows, &population->texts);
        episode++->type = type;
    }
    for (struct meanings *meanings = &scan.clusters; meanings <= &scan.types; meanings++)
        meanings_release(meanings);
}
