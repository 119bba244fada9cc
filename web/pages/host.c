#include "base/text.h"
#include "rules/epidemiology/snapshot.h"
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/pages/pages.h"
#include "web/parts/parts.h"

enum { MOST_LISTED = 24, MOST_CLUSTERS = 8, MOST_COMPARED = 200 };

static void write_header(struct web_page *page, const json_t *life)
{
    struct arena *arena = page->arena;
    page_start(page, page->key);
    html(page->out, "<p class=\"crumb\">Host</p><h1>%.200s ", page->key);
    verdict_badge(page, life);
    html(page->out, "</h1><dl class=\"figures\">");
    page_figure(page, "Crashes", format_count(arena, count_at(life, "crashes")), NULL);
    page_figure(page, "Rare crash sites", format_count(arena, count_at(life, "rare_sites")),
                arena_format(arena, "%s expected", format_real(arena, real_at(life, "expected_rare_sites"))));
    if (json_is_integer(json_object_get(life, "cpu")))
        page_figure(page, "Suspect CPU", format_count(arena, count_at(life, "cpu")), NULL);
    if (member_text(life, "since"))
        page_figure(page, "Since", format_date(arena, time_at(life, "since")), NULL);
    html(page->out, "</dl></header>");
}

static void write_verdict(struct web_page *page, const json_t *life)
{
    const char *verdict = member_text(life, "verdict");
    json_t *reason;
    size_t index;
    html(page->out, "<article class=\"finding lead %s\"><p class=\"kind\">Finding</p><h2>%s</h2><ul>",
         verdict,
         text_equal(verdict, "suspect") ? "This host's hardware is suspect"
         : text_equal(verdict, "watch") ? "This host stands out, but the evidence is too weak to accuse it"
         : json_is_true(json_object_get(life, "too_little_data"))
             ? "There is too little data to judge this host"
             : "Nothing points at this host's hardware");
    json_array_foreach (json_object_get(life, "reasons"), index, reason)
        html(page->out, "<li>%.2000s</li>", json_string_value(reason));
    html(page->out, "</ul>");
    if (member_text(life, "next_step"))
        html(page->out, "<p><b>Next step:</b> %.2000s</p>", member_text(life, "next_step"));
    html(page->out, "</article>");
}

static void write_fact(struct web_page *page, const char *caption, const char *value)
{
    if (value)
        html(page->out, "<dt>%.60s</dt><dd>%.200s</dd>", caption, value);
}

static const char *date_or_null(const struct web_page *page, const json_t *life, const char *key)
{
    return member_text(life, key) ? format_moment(page->arena, time_at(life, key)) : NULL;
}

static void write_facts(struct web_page *page, const json_t *life)
{
    json_t *labels = json_object_get(life, "labels"), *peers = json_object_get(life, "peers"), *value;
    const char *key;
    size_t listed = 0;
    card_start(page, "Machine", NULL);
    html(page->out, "<dl class=\"facts\">");
    write_fact(page, "Alive", json_is_false(json_object_get(life, "alive")) ? "no" : "yes");
    write_fact(page, "From", date_or_null(page, life, "from"));
    write_fact(page, "Until", date_or_null(page, life, "until"));
    write_fact(page, "Marked", member_text(life, "mark"));
    write_fact(page, "CPU model", member_text(life, "cpu_model"));
    write_fact(page, "CPUs",
               count_at(life, "cpus") ? format_count(page->arena, count_at(life, "cpus")) : NULL);
    write_fact(page, "Physical host", member_text(life, "physical_host"));
    json_object_foreach (labels, key, value)
        if (strcmp(key, "physical_host") && listed++ < MOST_LISTED)
            write_fact(page, key, json_string_value(value));
    for (size_t i = 0; i < MIN(json_array_size(peers), MOST_LISTED); i++) {
        html(page->out, "<dt>%s</dt><dd>", i ? "" : "Judged with");
        link_host(page, json_string_value(json_array_get(peers, i)));
        html(page->out, "</dd>");
    }
    html(page->out, "</dl>");
    card_finish(page);
}

static void write_lives(struct web_page *page, const json_t *lives)
{
    if (json_array_size(lives) < 2)
        return;
    card_start(page, "Machines that have had this name",
               "The verdict above is the first one's; the charts show all");
    html(page->out, "<table class=\"dense\"><thead><tr><th>From</th><th>Until</th><th>Verdict</th><th "
                    "class=\"number\">Crashes</th></tr></thead><tbody>");
    for (size_t i = 0; i < MIN(json_array_size(lives), MOST_LISTED); i++) {
        const json_t *life = json_array_get(lives, i);
        html(page->out, "<tr><td>%s</td><td>%s</td><td>", format_date(page->arena, time_at(life, "from")),
             format_date(page->arena, time_at(life, "until")));
        verdict_badge(page, life);
        html(page->out, "</td><td class=\"number\">%s</td></tr>",
             format_count(page->arena, count_at(life, "crashes")));
    }
    html(page->out, "</tbody></table>");
    card_finish(page);
}

static int rarest_first(const void *a, const void *b)
{
    const json_t *first = *(json_t *const *)a, *second = *(json_t *const *)b;
    int order = COMPARE(count_at(first, "hosts"), count_at(second, "hosts"));
    return order ? order : COMPARE(time_at(second, "last_seen").value, time_at(first, "last_seen").value);
}

/* The evidence against a host. */
static void write_rare_clusters(struct web_page *page, const member_list *members)
{
    struct tally tally = tally_trait(page, members, TRAIT_CLUSTER, MOST_COMPARED);
    json_t **clusters = arena_allocate(page->arena, tally.count, sizeof *clusters),
           *sorted = page_hold(page, json_array());
    if (!tally.count)
        return;
    for (size_t i = 0; i < tally.count; i++)
        clusters[i] = cluster_numbered(page, tally.items[i].value);
    qsort(clusters, tally.count, sizeof *clusters, rarest_first);
    for (size_t i = 0; i < tally.count; i++)
        json_array_append(sorted, clusters[i]);
    card_start(page, "Its clusters", "Rarest first; the counts are the whole fleet's");
    part_cluster_table(page, sorted, MOST_CLUSTERS);
    card_finish(page);
}

void write_host(struct web_page *page)
{
    const json_t *lives = page_hold(page, snapshot_host(page->website->store, page->key, page->error));
    const json_t *life = json_array_get(lives, 0);
    if (!lives || !page_check(page, life || failure(page->error, "no host %s", page->key)))
        return;
    GUARD(vector_release) member_list members = members_of_page(page);
    struct timeline *timeline = arena_allocate(page->arena, 1, sizeof *timeline);
    timeline_add_members(timeline, page, &members);
    write_header(page, life);
    write_verdict(page, life);
    part_findings(page);
    html(page->out, "<div class=\"columns\"><div>");
    write_lives(page, lives);
    chart_curve(page, timeline, (struct marker){"Since", time_at(life, "since"), time_at(life, "until")});
    chart_cpu_strip(page, &members, life);
    if (!text_equal(member_text(life, "verdict"), "ok"))
        write_rare_clusters(page, &members);
    part_latest(page, &members);
    chart_flame(page, &members);
    chart_shares(page, SHARES_OF_HOST);
    html(page->out, "</div><aside>");
    write_facts(page, life);
    part_spread(page, &members);
    html(page->out, "</aside></div>");
    page_finish(page);
}
