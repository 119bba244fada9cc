#include "web/parts/lists/hosts.h"

#include "base/text.h"
#include "epidemiology/snapshot.h"
#include "epidemiology/table/filter.h"
#include "web/charts/timeline.h"
#include "web/parts/lists/table.h"

const struct sort HOST_SORTS[] = {{"verdict", BY_PLACE, true},
                                  {"name", BY_PLACE, true},
                                  {"crashes", BY_CRASHES},
                                  {"clusters", BY_SPREAD},
                                  {"last_seen", BY_LAST_SEEN},
                                  {"first_seen", BY_FIRST_SEEN},
                                  {0}};

#define hosts_query(page, name, ...) \
    query_start((page)->website->store, web_assets, "parts/lists/hosts.sql:" name, __VA_ARGS__)

struct host_lives host_lives_of(struct web_page *page, const char *name)
{
    const json_t *rows = page_hold(page, snapshot_host(page->website->store, name, page->error));
    struct host_lives lives = {arena_allocate(page->arena, json_array_size(rows), sizeof *lives.items)};
    for (; lives.count < json_array_size(rows); lives.count++)
        lives.items[lives.count] = host_from_json(page->arena, json_array_get(rows, lives.count));
    return lives;
}

const struct host_summary *host_life(struct web_page *page, const char *name)
{
    struct host_lives lives = host_lives_of(page, name);
    return lives.count ? lives.items : NULL;
}

const struct host_summary *latest_life(const struct host_lives *lives)
{
    const struct host_summary *latest = NULL;
    FOR_EACH (life, lives)
        if (!latest || life->alive > latest->alive ||
            (life->alive == latest->alive && life->from > latest->from))
            latest = life;
    return latest;
}

int64_t running_suspects(struct web_page *page)
{
    return page_number(page, hosts_query(page, "running_suspects", time_now()));
}

/* The query gives a name's number, if it has one, and the name. */
static struct crash_group host_of_row(struct web_page *page, const struct query *query)
{
    int64_t number = column_integer(query, 0),
            crashes = crashes_with(&page->website->table->counts[CRASH_HOST], number);
    return (struct crash_group){.value = number && crashes ? (uint32_t)number : 0,
                                .crashes = number ? (uint32_t)crashes : 0,
                                .place = UNFLAGGED_PLACE,
                                .first = -1,
                                .last = -1,
                                .name = arena_copy(page->arena, column_text(query, 1))};
}

static struct map_entry *entry_of(struct web_page *page, struct map *map, const struct crash_group *host)
{
    if (host->value)
        return map_add(map, &host->value, sizeof host->value);
    const char *key = arena_format(page->arena, "named %s", host->name);
    return map_add(map, key, strlen(key));
}

void hosts_place_by_verdict(struct web_page *page, group_list *hosts, bool add)
{
    enum { VERDICT = 2, RANK };
    GUARD(map_release) struct map flagged = {0};
    struct query query = hosts_query(page, "flagged");
    while (query_next(&query)) {
        struct crash_group *host = arena_allocate(page->arena, 1, sizeof *host);
        *host = host_of_row(page, &query);
        host->place =
            column_integer(&query, RANK) +
            (verdict_named(column_text(&query, VERDICT)) >= VERDICT_DRAINED ? 0 : FIRST_WATCHED_PLACE);
        entry_of(page, &flagged, host)->value = host;
    }
    page_check(page, query_finish(&query, page->error));
    FOR_EACH (host, hosts) {
        struct crash_group *found = entry_of(page, &flagged, host)->value;
        host->place = found ? found->place : UNFLAGGED_PLACE;
        if (found)
            found->name = NULL;
    }
    for (struct map_entry *entry = NULL; add && (entry = map_next(&flagged, entry));)
        if (entry->value && ((struct crash_group *)entry->value)->name)
            *vector_add(hosts) = *(struct crash_group *)entry->value;
}

void hosts_add_idle(struct web_page *page, group_list *hosts)
{
    struct query query = hosts_query(page, "idle");
    while (query_next(&query)) {
        struct crash_group host = host_of_row(page, &query);
        if (!host.crashes)
            *vector_add(hosts) = host;
    }
    page_check(page, query_finish(&query, page->error));
}

const bool *hosts_marked(struct web_page *page, const group_list *hosts)
{
    bool *marked = arena_allocate(page->arena, hosts->count, sizeof *marked);
    GUARD(map_release) struct map names = {0};
    struct query query = hosts_query(page, "marked");
    while (query_next(&query)) {
        struct crash_group host = host_of_row(page, &query);
        entry_of(page, &names, &host)->value = marked;
    }
    page_check(page, query_finish(&query, page->error));
    for (size_t i = 0, any = names.count; any && i < hosts->count; i++)
        marked[i] = entry_of(page, &names, &hosts->items[i])->value != NULL;
    return marked;
}

void hosts_keep_named(struct web_page *page, group_list *hosts, const char *text)
{
    struct value_set names = values_with_words(page->arena, page->website->table, CRASH_HOST, text);
    vector_keep(host, hosts, host->value ? names.has[host->value] : strcasestr(host->name, text) != NULL);
}

void hosts_keep_listed(struct web_page *page, group_list *hosts, struct page_listing *listing)
{
    if (text_equal(listing->sort.name, "name"))
        groups_place_by_name(page->website->table, hosts);
    listing->total = hosts->count;
    groups_keep(hosts, listing->sort.key, listing->sort.ascending, listing->from, listing->rows);
    FOR_EACH (host, hosts)
        if (!host->name && !(host->name = page_name_text(page, host->value)))
            host->name = "";
}

/* What stands under a host's name. */
static const char *remark_on(struct web_page *page, const struct host_lives *lives)
{
    const struct host_summary *gravest = lives->items, *latest = latest_life(lives);
    if (!latest)
        return "";
    if (gravest->verdict == VERDICT_OK)
        return latest->cpu_model ? latest->cpu_model : "";
    if (gravest != latest)
        return arena_format(page->arena,
                            "That was an earlier machine of this name, until %s. The latest one is %s.",
                            format_date(page->arena, time_known(gravest->until)), verdict_in_words(latest));
    return gravest->reasons.count ? gravest->reasons.items->text : "";
}

static void write_row(struct web_page *page, const struct crash_group *host, const struct timeline *timeline)
{
    struct host_lives lives = host_lives_of(page, host->name);
    const struct host_summary *life = lives.count ? lives.items : NULL;
    html(page->out, "<tr><td class=\"wide\"><div class=\"who\">");
    link_host(page, host->name);
    if (life && life->mark && life->verdict != VERDICT_DRAINED)
        html(page->out, "<span class=\"badge\">%.20s</span>", life->mark);
    html(page->out, "</div><div class=\"cut quiet\">%.300s</div></td><td>", remark_on(page, &lives) ?: "");
    verdict_badge(page, life);
    if (life && life->verdict == VERDICT_SUSPECT && life->alive && life->listed)
        html(page->out, "<div class=\"quiet\">still runs</div>");
    html(page->out, "</td><td class=\"trend\">");
    chart_sparkline(page, timeline,
                    host->majority ? colour_of_number(page->website, host->majority) : COLOURS);
    html(page->out, "</td><td class=\"number\"><b>%s</b></td><td class=\"number extra\">%s</td>",
         format_count(page->arena, host->crashes), format_count(page->arena, host->spread));
    write_seen(page, host);
    html(page->out, "</tr>\n");
}

void part_host_table(struct web_page *page, const group_list *hosts, const struct page_listing *listing)
{
    static const struct html_column COLUMNS[] = {
        {"Host", "", "name"},
        {"Verdict", "", "verdict"},
        {"Trend", "trend"},
        {"Crashes", "number", "crashes"},
        {"Clusters", "number extra", "clusters"},
        SEEN_COLUMNS,
        {0},
    };
    const struct timeline *timelines = timelines_of(page, hosts->members, hosts, CRASH_HOST);
    table_start(page, "", listing, COLUMNS);
    FOR_EACH (host, hosts)
        write_row(page, host, &timelines[host - hosts->items]);
    table_finish(page);
}
