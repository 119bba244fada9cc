/* A cluster's page. */
#include "base/text.h"
#include "schema/crashes/crashes.h"
#include "triage/releases.h"
#include "triage/triage.h"
#include "web/actions.h"
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/pages/pages.h"
#include "web/parts/changes.h"
#include "web/parts/grouping.h"
#include "web/parts/history.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/crashes.h"
#include "web/parts/parts.h"
#include "web/parts/tally.h"
#include "web/parts/threads.h"
#include "web/parts/triage.h"

enum { MOST_RELATED = 8, MOST_TAG_CARDS = 3 };

static void write_typical_crash(struct web_page *page, const member_list *members)
{
    int64_t alike;
    const struct crash_row *typical = typical_crash(page, members, &alike);
    GUARD(record_free)
    struct record *stored = crash_load(page->website->store, crash_value(typical, CRASH_NUMBER), page->error);
    if (!page_check(page, stored != NULL))
        return;
    const struct record *record = page_disclose(page, stored);
    const char *id = utf8_copy(page->arena, record->id, CRASH_ID_DIGITS);
    part_stack(page, record, "A typical crash",
               alike && members->count > 1 ? arena_format(page->arena, "%s; %s of %s have this very stack",
                                                          id, format_count(page->arena, alike),
                                                          format_count(page->arena, (int64_t)members->count))
                                           : id);
    part_red_zone(page, record);
}

/* A see-also links both ways. */
static bool is_linked(const struct web_page *page, const struct rule *other, const char *name)
{
    const struct rule *own = ruleset_find(page->website->ruleset, name);
    return own && (text_equal(own->see_also, other->name) || text_equal(other->see_also, name));
}

static void write_related(struct web_page *page, const char *label, const struct tally *tags, int64_t own)
{
    struct value_set related = value_set_new(page->arena, page->website->table, CRASH_CLUSTER);
    const struct rule *other;
    for (size_t i = 0; (other = ruleset_at(page->website->ruleset, i)); i++) {
        bool linked = is_linked(page, other, label);
        FOR_EACH (tag, tags)
            linked |= is_linked(page, other, tag->text);
        if (!linked)
            continue;
        struct value_set set = other->is_tag ? tags_having(page->arena, page->website->table, other->name)
                                             : value_set_new(page->arena, page->website->table, CRASH_LABEL);
        if (!other->is_tag)
            value_set_add(&set, page_name_number(page, other->name));
        FOR_EACH_ROW (row, page->website->table)
            related.has[crash_value(row, CRASH_CLUSTER)] |= value_set_matches(&set, row);
    }
    related.has[own] = false;
    if (!memchr(related.has, true, related.size))
        return;
    GUARD(vector_release) member_list members = members_in(page->website->table, &related);
    GUARD(groups_release) group_list clusters = groups_of(page->website->table, &members, CRASH_CLUSTER);
    clusters_keep_first(page, &clusters, MOST_RELATED);
    part_cluster_card(
        page, &clusters,
        (struct cluster_card){"Related clusters", "The rules say that these may have the same cause"});
}

/* A tag that gathers the cluster says more than its label does. */
static const struct rule *main_rule(const struct web_page *page, const json_t *cluster,
                                    const struct tally *tags)
{
    FOR_EACH (tag, tags) {
        const struct rule *rule = ruleset_find(page->website->ruleset, tag->text);
        if (rule && text_equal(rule->signature, json_member_text(cluster, "signature")))
            return rule;
    }
    return ruleset_find(page->website->ruleset, json_member_text(cluster, "label"));
}

static void write_header(struct web_page *page, const json_t *cluster, const struct tally *tags,
                         const struct rule *rule, const struct cluster_triage *triage, const json_t *releases)
{
    page_start(page, json_member_text(cluster, "signature"));
    decision_form_start(page);
    html(page->out,
         "<p class=\"crumb\">Cluster <code>%s</code></p><div class=\"headline\"><h1 class=\"signature\">",
         page->key);
    write_signature(page, cluster);
    html(page->out, "</h1>");
    part_state_buttons(page, triage);
    html(page->out, "</div><p class=\"chips\">");
    link_label(page, json_member_text(cluster, "label"));
    state_badge(page, cluster_state_name(triage->state));
    write_ticket(page, triage->ticket, "chip");
    write_release_span(page, releases);
    FOR_EACH (tag, tags)
        html(page->out, "<span class=\"badge factor\" title=\"%s\">%s</span>",
             format_crashes(page->arena, tag->crashes), tag->text);
    html(page->out, "<span class=\"quiet\">%.300s</span></p>", rule ? rule->summary : NULL);
    decision_form_finish(page, triage);
    part_state_reason(page, triage);
}

static void write_rules(struct web_page *page, const struct tally *tags, const struct rule *first,
                        size_t crashes)
{
    const struct ruleset *ruleset = page->website->ruleset;
    part_rule(page, first, NULL);
    for (size_t i = 0; i < MIN(tags->count, MOST_TAG_CARDS); i++) {
        const struct value_count *tag = &tags->items[i];
        if (ruleset_find(ruleset, tag->text) != first)
            part_rule(page, ruleset_find(ruleset, tag->text),
                      format_share(page->arena, (double)tag->crashes / (double)crashes));
    }
}

void write_cluster(struct web_page *page)
{
    int64_t number;
    if (!page_accept(page, action_find_cluster(page->website->store, page->key, &number, page->error)))
        return;
    GUARD(vector_release) member_list members = members_with(page->website->table, CRASH_CLUSTER, number);
    if (!members.count) {
        page_refuse(page, 404, "The crashes of the cluster '%.80s' were deleted.", page->key);
        return;
    }
    const json_t *cluster = cluster_numbered(page, number, crash_value(members.items[0], CRASH_LABEL));
    if (strcmp(json_member_text(cluster, "id"), page->key)) {
        page->location = page_address(page, PAGE_CLUSTER, json_member_text(cluster, "id"));
        return;
    }
    struct cluster_triage triage;
    page_check(page, triage_read(page->website->store, number, page->arena, &triage, page->error));
    const json_t *releases = page_hold(
        page, releases_of_cluster(page->website->store, page->website->table, &members, page->error));
    if (page->failed)
        return;
    struct tally tags = tally_tags(page, &members);
    const struct rule *rule = main_rule(page, cluster, &tags);
    write_header(page, cluster, &tags, rule, &triage, releases);
    struct cohort_summary summary = cohort_from_json(page->arena, cluster);
    struct tally hosts = tally_hosts(page, &members);
    part_cohort_summary(page, &summary, &members, &hosts);
    html(page->out, "<div class=\"columns\"><div>");
    part_cohort_charts(page, &summary, &members);
    part_cluster_history(page, &summary);
    part_duplicates(page, number);
    write_related(page, json_member_text(cluster, "label"), &tags, number);
    write_typical_crash(page, &members);
    chart_host_map(page, &members, &hosts);
    chart_flame(page, &members);
    chart_shares(page, &members);
    part_latest(page, &members);
    html(page->out, "</div><aside>");
    part_trail(page, (struct subject){number});
    part_releases(page, releases);
    write_rules(page, &tags, rule, members.count);
    part_culprits(page, &members);
    part_spread(page, &members, &hosts);
    part_grouping(page, number);
    html(page->out, "</aside></div>");
    page_finish(page);
}
