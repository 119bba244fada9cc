#include "web/website.h"

#include "base/text.h"
#include "epidemiology/snapshot.h"
#include "rules/classifier.h"
#include "web/pages/pages.h"

#include <math.h>

struct website *website_new(struct store *store, const struct website_options *options)
{
    struct website *website = NEW(struct website);
    *website = (struct website){.store = store,
                                .prices = options->prices,
                                .disclosure = options->disclosure,
                                .source_code = options->source_code};
    return website;
}

static void forget_statistics(struct website *website)
{
    ruleset_free(TAKE(website->ruleset));
    overview_release(&website->overview);
    json_decref(TAKE(website->stored_overview));
    free(TAKE(website->version));
    vector_release(&website->hourly_prices);
}

void website_free(struct website *website)
{
    if (!website)
        return;
    store_rollback(website->store);
    forget_statistics(website);

    lacking_release(&website->lacking);
    arena_release(&website->names);
    map_release(&website->pages);
    free(website);
}

static bool load_prices(struct website *website, struct error *error)
{
    struct query query = web_query(website->store, "hourly_prices");
    while (query_next(&query)) {
        while (website->hourly_prices.count <= (size_t)column_integer(&query, 0))
            *vector_add(&website->hourly_prices) = NAN;
        website->hourly_prices.items[column_integer(&query, 0)] = column_real(&query, 1);
    }
    return query_finish(&query, error);
}

static bool load_statistics(struct website *website, struct error *error)
{
    struct query query = web_query(website->store, "version");
    GUARD(free) char *version = must_copy(query_next(&query) ? column_text(&query, 0) : "");
    if (!query_finish(&query, error))
        return false;
    if (text_equal(version, website->version))
        return true;
    forget_statistics(website);
    if (!query_number(web_query(website->store, "judged_hosts"), &website->judged_hosts, error) ||
        !(website->ruleset = ruleset_of_store(website->store, error)) ||
        !(website->stored_overview = snapshot_overview(website->store, error)) ||
        (website->prices.restart_time > 0 && !load_prices(website, error)))
        return false;
    website->overview = overview_from_json(website->stored_overview);
    website->version = TAKE(version);
    return true;
}

/* A label keeps its colour whatever its rank, and in every database. The user's own share the spare ones. */
static const char *const COLOURED_LABELS[] = {
    "null-deref",   "return-to-null",  "misaligned-stack",  "uncaught-exception",
    "assertion",    "bad-access",      "heap-corruption",   "external-signal",
    "bus-error",    "abort",           "stack-overflow",    "illegal-instruction",
    "call-to-null", "call-to-garbage", "return-to-garbage", "stack-protector",
    "sanitizer",    "panic",           "deadlock",          "machine-check",
    "divide-error", "unloaded-code",   "snapshot"};

int colour_of_label(const char *label)
{
    if (!label || text_equal(label, "other"))
        return COLOURS;
    for (size_t colour = 0; colour < COUNT_OF(COLOURED_LABELS); colour++)
        if (text_equal(label, COLOURED_LABELS[colour]))
            return (int)colour;
    size_t sum = 0;
    for (const char *at = label; *at; at++)
        sum += (unsigned char)*at;
    return (int)(COUNT_OF(COLOURED_LABELS) + sum % (COLOURS - COUNT_OF(COLOURED_LABELS)));
}

static void assign_colours(struct website *website, const struct tally *labels)
{
    memset(website->colours, 0, sizeof website->colours);
    website->colour_count = column_size(website->table, CRASH_LABEL);
    website->colour_ranks = arena_allocate(&website->names, website->colour_count, 1);
    FOR_EACH (label, labels) {
        int colour = colour_of_label(label->text);
        website->colour_ranks[label->value] = (uint8_t)(COLOURS - colour);
        if (colour == COLOURS)
            continue;
        const char **name = &website->colours[colour];
        *name = *name ? arena_format(&website->names, "%.80s, %s", *name, label->text) : label->text;
    }
}

bool website_look(struct website *website, const struct crash_table *table, struct error *error)
{
    if (!load_statistics(website, error))
        return false;
    if (website->epoch != table->epoch)
        lacking_release(&website->lacking);
    website->table = table;
    website->epoch = table->epoch;
    website->whole_axis = axis_of_table(website->table);
    arena_release(&website->names);
    struct web_page page = {.website = website, .arena = &website->names, .error = error};
    website->labels = tally_fleet(&page, CRASH_LABEL, SIZE_MAX);
    assign_colours(website, &website->labels);
    return !page.failed;
}

void website_write(struct web_page *page)
{
    static void (*const WRITERS[])(struct web_page *) = {
        [PAGE_OVERVIEW] = write_overview,  [PAGE_CLUSTERS] = write_cluster_list,
        [PAGE_HOSTS] = write_host_list,    [PAGE_LABELS] = write_label_list,
        [PAGE_CRASHES] = write_crash_list, [PAGE_GAPS] = write_gaps,
        [PAGE_CLUSTER] = write_cluster,    [PAGE_HOST] = write_host,
        [PAGE_LABEL] = write_label,        [PAGE_CRASH] = write_crash,
        [PAGE_SEARCH] = write_search,      [PAGE_CONSOLE] = write_console,
        [PAGE_STUDY] = write_study,        [PAGE_RELEASES] = write_releases,
    };
    page->website->axis = page->website->whole_axis;
    WRITERS[page->kind](page);
    if (page->out->overflowed && !page->failed)
        page_check(page, failure(page->error, "a page would pass the limit of %zu bytes", page->out->limit));
}

bool website_page(struct website *website, enum page_kind kind, const char *key, struct buffer *out,
                  struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(json_decref) json_t *held = json_array();
    struct web_page page = {website, kind, key, out, &arena, held, error};
    website_write(&page);
    return !page.failed;
}

double cost_of(const struct website *website, int64_t cluster, int64_t crashes)
{
    bool priced = (size_t)cluster < website->hourly_prices.count;
    double hourly = priced ? website->hourly_prices.items[cluster] : NAN;
    if (isnan(hourly))
        return website->prices.per_crash > 0 ? (double)crashes * website->prices.per_crash : NAN;
    return (double)crashes *
           (website->prices.per_crash + hourly * (double)website->prices.restart_time / HOUR);
}
