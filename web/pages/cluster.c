#include "base/text.h"
#include "rules/epidemiology/snapshot.h"
#include "schema/crashes/crashes.h"
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/pages/pages.h"
#include "web/parts/parts.h"

enum { CLUSTERS_OF_A_RULE = 5, MOST_RELATED = 8, MOST_TAG_CARDS = 3 };

/* The newest crash with the commonest stack. */
static void write_typical_crash(struct web_page *page, const member_list *members)
{
    struct tally stacks = tally_trait(page, members, TRAIT_STACK, 1);
    const struct crash_row *typical = NULL;
    FOR_EACH (member, members)
        if ((!stacks.count || member->traits[TRAIT_STACK] == stacks.items->value) &&
            (!typical || member->time.value >= typical->time.value))
            typical = member;
    if (!typical)
        return;
    GUARD(record_free)
    struct record *record = crash_load(page->website->store, typical->traits[TRAIT_CRASH], page->error);
    if (!page_check(page, record != NULL))
        return;
    const char *id = utf8_copy(page->arena, record->id, 12);
    part_stack(page, record,
               stacks.count && members->count > 1
                   ? arena_format(page->arena, "%s; %s of %s have this very stack", id,
                                  format_count(page->arena, stacks.items->crashes),
                                  format_count(page->arena, (int64_t)members->count))
                   : id);
    part_red_zone(page, record);
}

static const json_t *clusters_of_rule(struct web_page *page, const struct rule *rule)
{
    struct website *website = page->website;
    json_t *ids = json_object_get(website->rule_clusters, rule->name);
    if (ids)
        return ids;
    json_object_set_new(website->rule_clusters, rule->name, ids = json_array());
    struct query query = rule->is_tag ? web_query(website->store, "clusters_with_tag")
                                      : web_query(website->store, "clusters_with_label");
    bind_text(&query, rule->name);
    bind_integer(&query, CLUSTERS_OF_A_RULE);
    while (query_next(&query))
        json_array_append_new(ids, json_string(column_text(&query, 0)));
    page_check(page, query_finish(&query, page->error));
    return ids;
}

/* A see-also links both ways. */
static bool is_linked(const struct web_page *page, const struct rule *other, const char *name)
{
    const struct rule *own = ruleset_find(page->website->ruleset, name);
    return own && (text_equal(own->see_also, other->name) || text_equal(other->see_also, name));
}

static void write_related(struct web_page *page, const char *label, const struct tally *tags)
{
    GUARD(map_release) struct map seen = {0};
    json_t *related = page_hold(page, json_array()), *id;
    const struct rule *other;
    size_t index;
    map_add(&seen, page->key, strlen(page->key))->value = page;
    for (size_t i = 0; (other = ruleset_at(page->website->ruleset, i)); i++) {
        bool linked = is_linked(page, other, label);
        FOR_EACH (tag, tags)
            linked |= is_linked(page, other, tag->text);
        const json_t *ids = linked ? clusters_of_rule(page, other) : NULL;
        json_array_foreach (ids, index, id) {
            struct map_entry *entry = map_add(&seen, json_string_value(id), json_string_length(id));
            if (!entry->value)
                json_array_append(related, page_hold(page, snapshot_cluster(page->website->store, entry->key,
                                                                            page->error)));
            entry->value = page;
        }
    }
    if (!json_array_size(related))
        return;
    card_start(page, "Related clusters", "The rules say that these may have the same cause");
    part_cluster_table(page, related, MOST_RELATED);
    card_finish(page);
}

/* A tag that gathers the cluster says more than its label does. */
static const struct rule *main_rule(const struct web_page *page, const json_t *cluster,
                                    const struct tally *tags)
{
    FOR_EACH (tag, tags) {
        const struct rule *rule = ruleset_find(page->website->ruleset, tag->text);
        if (rule && text_equal(rule->signature, member_text(cluster, "signature")))
            return rule;
    }
    return ruleset_find(page->website->ruleset, member_text(cluster, "label"));
}

static void write_header(struct web_page *page, const json_t *cluster, const struct tally *tags,
                         const struct rule *rule)
{
    page_start(page, member_text(cluster, "signature"));
    html(page->out, "<p class=\"crumb\">Cluster <code>%s</code></p><h1 class=\"signature\">", page->key);
    write_signature(page, cluster);
    html(page->out, "</h1><p class=\"chips\">");
    link_label(page, member_text(cluster, "label"));
    FOR_EACH (tag, tags)
        html(page->out, "<span class=\"badge factor\" title=\"%s\">%s</span>",
             format_crashes(page->arena, tag->crashes), tag->text);
    html(page->out, "<span class=\"quiet\">%.300s</span></p>", rule ? rule->summary : NULL);
}

static void write_rules(struct web_page *page, const struct tally *tags, const struct rule *first,
                        size_t crashes)
{
    const struct ruleset *ruleset = page->website->ruleset;
    part_rule(page, first, NULL);
    for (size_t i = 0; i < MIN(tags->count, MOST_TAG_CARDS); i++) {
        const struct count *tag = &tags->items[i];
        if (ruleset_find(ruleset, tag->text) != first)
            part_rule(page, ruleset_find(ruleset, tag->text),
                      format_share(page->arena, (double)tag->crashes / (double)crashes));
    }
}

void write_cluster(struct web_page *page)
{
    const json_t *cluster = page_hold(page, snapshot_cluster(page->website->store, page->key, page->error));
    if (!cluster ||
        !page_check(page, json_is_object(cluster) || failure(page->error, "no cluster %s", page->key)))
        return;
    GUARD(vector_release) member_list members = members_of_page(page);
    struct tally tags = tally_tags(page, &members);
    const struct rule *rule = main_rule(page, cluster, &tags);
    write_header(page, cluster, &tags, rule);
    part_cohort_summary(page, cluster);
    html(page->out, "<div class=\"columns\"><div>");
    part_cohort_charts(page, cluster, &members);
    write_related(page, member_text(cluster, "label"), &tags);
    write_typical_crash(page, &members);
    chart_host_map(page, &members);
    chart_flame(page, &members);
    chart_shares(page, SHARES_OF_CLUSTER);

    part_latest(page, &members);
    html(page->out, "</div><aside>");
    write_rules(page, &tags, rule, members.count);
    part_spread(page, &members);
    html(page->out, "</aside></div>");
    page_finish(page);
}
