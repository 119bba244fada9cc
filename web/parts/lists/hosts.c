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

const json_t *host_life(struct web_page *page, const char *name)
{
    return json_array_get(page_hold(page, snapshot_host(page->website->store, name, page->error)), 0);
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
    struct query query = web_query(page->website->store, "flagged_hosts");
    while (query_next(&query)) {
        struct crash_group *host = arena_allocate(page->arena, 1, sizeof *host);
        *host = host_of_row(page, &query);
        host->place = column_integer(&query, RANK) +
                      (text_equal(column_text(&query, VERDICT), "suspect") ? 0 : FIRST_WATCHED_PLACE);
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
    struct query query = web_query(page->website->store, "idle_hosts");
    while (query_next(&query)) {
        struct crash_group host = host_of_row(page, &query);
        if (!host.crashes)
            *vector_add(hosts) = host;
    }
    page_check(page, query_finish(&query, page->error));
}

void hosts_keep_named(struct web_page *page, group_list *hosts, const char *text)
{
    struct value_set names = values_with_words(page->arena, page->website->table, CRASH_HOST, text);
    size_t kept = 0;
    FOR_EACH (host, hosts)
        if (host->value ? names.has[host->value] : strcasestr(host->name, text) != NULL)
            hosts->items[kept++] = *host;
    hosts->count = kept;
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

static void write_row(struct web_page *page, const struct crash_group *host, const struct timeline *timeline)
{
    const json_t *life = host_life(page, host->name);
    const char *reason = json_string_value(json_array_get(json_object_get(life, "reasons"), 0));
    html(page->out, "<tr><td class=\"wide\"><div class=\"who\">");
    link_host(page, host->name);
    if (json_member_text(life, "mark"))
        html(page->out, "<span class=\"badge\">%.20s</span>", json_member_text(life, "mark"));
    html(page->out, "</div><div class=\"cut quiet\">%.300s</div></td><td>",
         text_equal(json_member_text(life, "verdict"), "ok") ? json_member_text(life, "cpu_model") : reason);
    verdict_badge(page, life);
    html(page->out, "</td><td class=\"trend\">");
    chart_sparkline(page, timeline, host->label ? colour_of_number(page->website, host->label) : COLOURS);
    html(page->out, "</td><td class=\"number\"><b>%s</b></td><td class=\"number extra\">%s</td>",
         format_count(page->arena, host->crashes), format_count(page->arena, host->spread));
    html(page->out, "<td class=\"number spare\">%s <small>/ %s</small></td>",
         life ? format_count(page->arena, count_at(life, "rare_sites")) : "–",
         format_real(page->arena, real_at(life, "expected_rare_sites")));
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
        {"Rare / expected", "number spare"},
        SEEN_COLUMNS,
        {0},
    };
    const struct timeline *timelines = timelines_of(page, hosts->members, hosts, CRASH_HOST);
    table_start(page, "", listing, COLUMNS);
    FOR_EACH (host, hosts)
        write_row(page, host, &timelines[host - hosts->items]);
    table_finish(page);
}
