#include "base/text.h"
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/parts.h"

#include <math.h>

enum { OPEN_FINDINGS = 4, MOST_FINDINGS = 50, MOST_LINKS = 6, MOST_CLUSTER_LINKS = 2 };

static const char *kind_caption(const char *kind)
{
    static const char *const CAPTIONS[][2] = {{"split", "Two causes"},    {"known-issue", "Known issue"},
                                              {"hardware", "Hardware"},   {"onset", "New or rising"},
                                              {"factor", "Shared cause"}, {"fleet-wide", "Software"}};
    for (size_t i = 0; i < COUNT_OF(CAPTIONS); i++)
        if (text_equal(kind, CAPTIONS[i][0]))
            return CAPTIONS[i][1];
    return kind;
}

static const char *item_at(const json_t *finding, const char *key, size_t index)
{
    return json_string_value(json_array_get(json_object_get(finding, key), index));
}

static void write_links(struct web_page *page, const json_t *finding)
{
    const char *key;
    html(page->out, "<p class=\"chips\">");
    for (size_t i = 0; i < MOST_LINKS && (key = item_at(finding, "labels", i)); i++)
        link_label(page, key);
    for (size_t i = 0; i < MOST_LINKS && (key = item_at(finding, "hosts", i)); i++) {
        bool linked = link_start(page, PAGE_HOST, key, "chip");
        html(page->out, "%.60s", key);
        link_finish(page, linked);
    }
    for (size_t i = 0; i < MOST_CLUSTER_LINKS && (key = item_at(finding, "clusters", i)); i++) {
        bool linked = link_start(page, PAGE_CLUSTER, key, "chip");
        html(page->out, "cluster %s", key);
        link_finish(page, linked);
    }
    html(page->out, "</p>");
}

/* "resolved" or "ignored" if the team has dealt with every cluster of a finding about software; else NULL. */
static const char *settled_state(struct web_page *page, const json_t *finding)
{
    const char *state = NULL, *id;
    if (text_equal(member_text(finding, "kind"), "hardware"))
        return NULL;
    for (size_t i = 0; (id = item_at(finding, "clusters", i)) && (!i || state); i++) {
        struct query query = web_query(page->website->store, "settled_state");
        bind_text(&query, id);
        state = query_next(&query) ? arena_copy(page->arena, column_text(&query, 0)) : NULL;
        page_check(page, query_finish(&query, page->error));
    }
    return state;
}

static void write_finding(struct web_page *page, const json_t *finding, bool folded)
{
    const char *kind = member_text(finding, "kind"), *title = member_text(finding, "title");
    if (folded) {
        html(page->out, "<details class=\"finding %s\"><summary><span class=\"kind\">%s</span> %.300s", kind,
             kind_caption(kind), title);
        state_badge(page, settled_state(page, finding));
        html(page->out, "</summary>");
    } else {
        html(page->out, "<article class=\"finding %s\"><p class=\"kind\">%s</p><h2>%.300s</h2>", kind,
             kind_caption(kind), title);
    }
    write_paragraphs(page, member_text(finding, "text"));
    write_links(page, finding);
    html_trusted(page->out, folded ? "</details>\n" : "</article>\n");
}

/* A host's verdict and a cohort's own finding stand on their pages already; a split is news to each. */
static bool belongs_here(const struct web_page *page, const json_t *finding)
{
    if (page->kind == PAGE_OVERVIEW)
        return true;
    const char *list = page->kind == PAGE_CLUSTER ? "clusters"
                       : page->kind == PAGE_LABEL ? "labels"
                                                  : "hosts";
    return page->key && text_equal(member_text(finding, "kind"), "split") &&
           listed_at(finding, list, page->key);
}

typedef VECTOR(const json_t *) finding_list;

static void write_findings(struct web_page *page, const finding_list *findings, bool folded)
{
    if (!findings->count)
        return;
    html(page->out, "<div class=\"%s\">", folded ? "card" : "findings");
    FOR_EACH (finding, findings)
        write_finding(page, *finding, folded);
    html(page->out, "</div>");
}

/* Each finding's turn comes by how many of its kind precede it, so that ten bad hosts do not hide one bug. */
static size_t turn_of(const json_t *findings, size_t index)
{
    const char *kind = member_text(json_array_get(findings, index), "kind");
    size_t turn = 0;
    for (size_t i = 0; i < index; i++)
        turn += text_equal(member_text(json_array_get(findings, i), "kind"), kind);
    return turn;
}

static bool is_prominent(const json_t *findings, size_t index)
{
    size_t ahead = 0, turn = turn_of(findings, index);
    for (size_t i = 0; i < json_array_size(findings); i++)
        ahead += turn_of(findings, i) < turn + (i < index);
    return ahead < OPEN_FINDINGS;
}

bool part_findings(struct web_page *page)
{
    GUARD(vector_release) finding_list open = {0};
    GUARD(vector_release) finding_list folded = {0};
    json_t *all = json_object_get(page->website->overview, "findings"),
           *findings = page_hold(page, json_array()), *settled = page_hold(page, json_array());
    for (size_t i = 0; i < MIN(json_array_size(all), MOST_FINDINGS); i++) {
        json_t *finding = json_array_get(all, i);
        if (belongs_here(page, finding))
            json_array_append(
                page->kind == PAGE_OVERVIEW && settled_state(page, finding) ? settled : findings, finding);
    }
    for (size_t i = 0; i < json_array_size(findings); i++)
        *vector_add(page->kind != PAGE_OVERVIEW || is_prominent(findings, i) ? &open : &folded) =
            json_array_get(findings, i);
    for (size_t i = 0; i < json_array_size(settled); i++)
        *vector_add(&folded) = json_array_get(settled, i);
    write_findings(page, &open, false);
    write_findings(page, &folded, true);
    return open.count + folded.count > 0;
}

static void write_lead(struct web_page *page, const char *caption, const char *text)
{
    if (!text)
        return;
    html(page->out, "<article class=\"finding lead\"><p class=\"kind\">%s</p>", caption);
    write_paragraphs(page, text);
    html(page->out, "</article>");
}

static void write_time_figure(struct web_page *page, const char *caption, struct maybe time)
{
    html(page->out, "<div><dt>%s</dt><dd>", caption);
    write_time(page, time, AS_DATE);
    html(page->out, "</dd></div>");
}

double members_cost(const struct web_page *page, const member_list *members)
{
    double total = NAN;
    if (prices_given(&page->website->prices))
        FOR_EACH_MEMBER (member, members) {
            double cost = cost_of(page->website, trait_of(member, TRAIT_CLUSTER), 1);
            total = isnan(total) ? cost : isnan(cost) ? total : total + cost;
        }
    return total;
}

void part_cohort_summary(struct web_page *page, const json_t *cohort, const member_list *members)
{
    struct arena *arena = page->arena;
    int64_t crashes = (int64_t)members->count, on_suspects = count_at(cohort, "on_suspect_hosts");
    double cost = members_cost(page, members),
           share = (double)crashes / (double)MAX(page->website->census.count, 1);
    struct maybe first = {0}, last = {0};
    FOR_EACH_MEMBER (member, members)
        if (time_of(member) >= 0) {
            first = known(first.known ? MIN(first.value, time_of(member)) : time_of(member));
            last = known(MAX(last.value, time_of(member)));
        }
    html(page->out, "<dl class=\"figures\">");
    page_figure(page, "Crashes", format_count(arena, crashes),
                arena_format(arena, "%s of all", format_share(arena, share)));
    page_figure(page, "Hosts",
                format_count(arena, (int64_t)tally_trait(page, members, TRAIT_HOST, 0).distinct), NULL);
    if (on_suspects)
        page_figure(page, "On suspect hosts", format_count(arena, on_suspects), NULL);
    if (count_at(cohort, "in_ci"))
        page_figure(page, "In CI", format_count(arena, count_at(cohort, "in_ci")), NULL);
    if (!isnan(cost))
        page_figure(page, "Cost", format_real(arena, cost), NULL);
    write_time_figure(page, "First seen", first);
    write_time_figure(page, "Last seen", last);
    html(page->out, "</dl></header>");
    write_lead(page, "Finding", member_text(cohort, "finding"));
    if (!part_findings(page))
        write_lead(page, kind_caption("split"), member_text(cohort, "split"));
}

void part_cohort_charts(struct web_page *page, const json_t *cohort, const member_list *members)
{
    chart_curve(page, timeline_of(page, members),
                (struct marker){"Onset", time_at(cohort, "onset"),
                                time_at(json_object_get(cohort, "step"), "until")});
    chart_forest(page, cohort);
}

void part_rule(struct web_page *page, const struct rule *rule, const char *note)
{
    if (!rule || (!*rule->explanation && !*rule->advice))
        return;
    card_start(page, arena_format(page->arena, "About %s", rule->name), note);
    html(page->out, "<div class=\"prose\">");
    if (rule->is_tag)
        html(page->out, "<p><b>%.1000s</b></p>", rule->summary);
    write_paragraphs(page, rule->explanation);
    if (*rule->advice)
        html(page->out, "<h3>What to do</h3>");
    write_paragraphs(page, rule->advice);
    html(page->out, "</div>");
    card_finish(page);
}
