#include "base/text.h"
#include "rules/epidemiology/snapshot.h"
#include "web/charts/timeline.h"
#include "web/parts/parts.h"

enum { LATEST = 8, ID_DIGITS = 12 };
#define FUNCTION_SEPARATOR " | "

json_t *cluster_numbered(struct web_page *page, int64_t number)
{
    struct store *store = page->website->store;
    const char *id = page_look_up(page, web_query(store, "cluster_id"), number);
    return page_hold(page, snapshot_cluster(store, id, page->error));
}

void write_signature(struct web_page *page, const json_t *cluster)
{
    const char *signature = member_text(cluster, "signature");
    const char *prefix =
        arena_format(page->arena, "%s: ", member_text(cluster, "label") ? member_text(cluster, "label") : "");
    char *first = arena_copy(page->arena, signature ? signature : "");
    first += text_starts_with(first, prefix) ? strlen(prefix) : 0;
    for (char *name = first, *next; name; name = next) {
        if ((next = strstr(name, FUNCTION_SEPARATOR))) {
            *next = '\0';
            next += strlen(FUNCTION_SEPARATOR);
        }
        if (name == first)
            html(page->out, "<b>%.200s</b>", name);
        else
            html(page->out, " <span class=\"caller\">‹ %.120s</span>", name);
    }
}

static void link_cluster(struct web_page *page, const json_t *cluster)
{
    bool linked = link_start(page, PAGE_CLUSTER, member_text(cluster, "id") ? member_text(cluster, "id") : "",
                             "signature cut");
    write_signature(page, cluster);
    link_finish(page, linked);
}

static void write_sparkline(struct web_page *page, enum page_kind kind, const char *key, int colour)
{
    struct timeline timeline = {0};
    timeline_load(&timeline, page, kind, key);
    html(page->out, "<td class=\"trend\">");
    chart_sparkline(page, &timeline, colour);
    html(page->out, "</td>");
}

static void write_clues(struct web_page *page, const json_t *cluster)
{
    const json_t *factor = json_array_get(json_object_get(cluster, "factors"), 0);
    const char *dimension = member_text(factor, "dimension");
    if (member_text(cluster, "onset"))
        html(page->out, "<span class=\"badge watch\">rose %s</span>",
             format_date(page->arena, time_at(cluster, "onset")));
    if (text_equal(member_text(cluster, "pattern"), "crash loop"))
        html(page->out, "<span class=\"badge\">crash loop</span>");
    if (2 * count_at(cluster, "on_suspect_hosts") > count_at(cluster, "crashes"))
        html(page->out, "<span class=\"badge suspect\">suspect host</span>");
    /* That a function belongs to one program is no clue. */
    else if (factor && !text_equal(dimension, "program") && !text_equal(dimension, "build_id"))
        html(page->out, "<span class=\"badge factor\">%.30s: %.40s</span>", dimension,
             member_text(factor, "value"));
}

static void write_cluster_row(struct web_page *page, const json_t *cluster)
{
    struct arena *arena = page->arena;
    const char *label = member_text(cluster, "label");
    html(page->out, "<tr><td class=\"wide\">");
    link_cluster(page, cluster);
    html(page->out, "<div class=\"chips\">");
    link_label(page, label);
    write_clues(page, cluster);
    html(page->out, "</div></td>");
    write_sparkline(page, PAGE_CLUSTER, member_text(cluster, "id"), colour_of_label(page->website, label));
    html(page->out, "<td class=\"number\"><b>%s</b></td><td class=\"number extra\">%s</td>",
         format_count(arena, count_at(cluster, "crashes")), format_count(arena, count_at(cluster, "hosts")));
    if (prices_given(&page->website->prices))
        html(page->out, "<td class=\"number\">%s</td>",
             format_real(arena, cohort_cost(cluster, &page->website->prices)));
    html(page->out, "<td class=\"number quiet extra\">%s</td></tr>\n",
         format_date(arena, time_at(cluster, "last_seen")));
}

void part_cluster_table(struct web_page *page, const json_t *clusters, size_t most)
{
    html(page->out,
         "<table><thead><tr><th>Cluster</th><th class=\"trend\">Trend</th><th class=\"number\">Crashes</th>"
         "<th class=\"number extra\">Hosts</th>");
    if (prices_given(&page->website->prices))
        html(page->out, "<th class=\"number\">Cost</th>");
    html(page->out, "<th class=\"number extra\">Last seen</th></tr></thead><tbody>\n");
    for (size_t i = 0; i < MIN(json_array_size(clusters), most); i++)
        if (json_is_object(json_array_get(clusters, i)))
            write_cluster_row(page, json_array_get(clusters, i));
    html(page->out, "</tbody></table>");
}

static void write_host_row(struct web_page *page, const json_t *host)
{
    const char *reason = json_string_value(json_array_get(json_object_get(host, "reasons"), 0));
    bool flagged = !text_equal(member_text(host, "verdict"), "ok");
    html(page->out, "<tr><td class=\"wide\"><div class=\"who\">");
    link_host(page, member_text(host, "host"));
    verdict_badge(page, host);
    html(page->out, "</div><div class=\"cut quiet\">%.300s</div></td>",
         flagged ? reason : member_text(host, "cpu_model"));
    write_sparkline(page, PAGE_HOST, member_text(host, "host"), COLOURS);
    html(page->out,
         "<td class=\"number\"><b>%s</b></td><td class=\"number extra\">%s</td><td class=\"number quiet "
         "extra\">%s</td></tr>\n",
         format_count(page->arena, count_at(host, "crashes")),
         format_count(page->arena, count_at(host, "rare_sites")),
         format_real(page->arena, real_at(host, "expected_rare_sites")));
}

void part_host_table(struct web_page *page, const json_t *hosts, size_t most)
{
    html(page->out,
         "<table><thead><tr><th>Host</th><th class=\"trend\">Trend</th><th class=\"number\">Crashes</th>"
         "<th class=\"number extra\">Rare sites</th><th class=\"number "
         "extra\">Expected</th></tr></thead><tbody>\n");
    for (size_t i = 0; i < MIN(json_array_size(hosts), most); i++)
        write_host_row(page, json_array_get(hosts, i));
    html(page->out, "</tbody></table>");
}

static void write_crash_row(struct web_page *page, const struct crash_row *member)
{
    const uint32_t *traits = member->traits;
    const char *id = page_look_up(page, web_query(page->website->store, "crash_id"), traits[TRAIT_CRASH]);
    html(page->out, "<tr><td class=\"quiet\">%s</td><td class=\"wide\"><div class=\"who\">",
         format_moment(page->arena, member->time));
    if (page->kind == PAGE_HOST) {
        html(page->out, "<i class=\"dot c%d\" title=\"%s\"></i>",
             colour_of_number(page->website, traits[TRAIT_LABEL]), page_name_text(page, traits[TRAIT_LABEL]));
        link_cluster(page, cluster_numbered(page, traits[TRAIT_CLUSTER]));
    } else if (traits[TRAIT_HOST]) {
        link_host(page, page_name_text(page, traits[TRAIT_HOST]));
    }
    html(page->out,
         "</div></td><td class=\"extra\">%.40s</td><td class=\"number\">%s</td><td "
         "class=\"extra\"><code>%s</code></td></tr>\n",
         page_name_text(page, traits[TRAIT_PROGRAM]),
         traits[TRAIT_CPU] ? format_count(page->arena, traits[TRAIT_CPU] - 1) : "–",
         id ? utf8_copy(page->arena, id, ID_DIGITS) : NULL);
}

static bool is_later(const struct crash_row *a, const struct crash_row *b)
{
    return a->time.value != b->time.value ? a->time.value > b->time.value
                                          : a->traits[TRAIT_CRASH] > b->traits[TRAIT_CRASH];
}

void part_latest(struct web_page *page, const member_list *members)
{
    const struct crash_row *latest[LATEST + 1];
    size_t count = 0;
    FOR_EACH (member, members) {
        size_t at = count;
        for (; at && is_later(member, latest[at - 1]); at--)
            latest[at] = latest[at - 1];
        latest[at] = member;
        count += count < LATEST;
    }
    if (!count)
        return;
    card_start(page, "Latest crashes", "'epicore show ID' explains one");
    html(page->out,
         "<table class=\"dense\"><thead><tr><th>Time</th><th>%s</th><th class=\"extra\">Program</th>"
         "<th class=\"number\">CPU</th><th class=\"extra\">ID</th></tr></thead><tbody>\n",
         page->kind == PAGE_HOST ? "Cluster" : "Host");
    for (size_t i = 0; i < count; i++)
        write_crash_row(page, latest[i]);
    html(page->out, "</tbody></table>");
    card_finish(page);
}
