#include "web/parts/grouping.h"

#include "triage/duplicates.h"
#include "triage/regroup.h"
#include "web/pages/live/forms.h"
#include "web/parts/changes.h"
#include "web/parts/lists/clusters.h"

enum { MOST_RELEASES = 10, MOST_PARTS = 6, PREVIEWED_CRASHES = 200 };

void write_release_span(struct web_page *page, const json_t *releases)
{
    size_t count = json_array_size(releases);
    const char *first = json_member_text(json_array_get(releases, 0), "release");
    if (count == 1)
        html(page->out, "<span class=\"chip\">only in release %.40s</span>", first);
    else if (count)
        html(page->out, "<span class=\"chip\">releases %.40s to %.40s</span>", first,
             json_member_text(json_array_get(releases, count - 1), "release"));
}

void part_releases(struct web_page *page, const json_t *releases)
{
    size_t count = json_array_size(releases);
    if (!count)
        return;
    card_start(page, "Releases",
               count > MOST_RELEASES ? arena_format(page->arena, "The last %d of %zu", MOST_RELEASES, count)
                                     : NULL);
    html(page->out, "<table class=\"dense\"><tbody>");
    for (size_t shown = 1; shown <= MIN(count, (size_t)MOST_RELEASES); shown++) {
        const json_t *release = json_array_get(releases, count - shown);
        const char *name = json_member_text(release, "release"), *list = crashes_address(page);
        html(page->out, "<tr><td class=\"wide\"><div class=\"who\">");
        link_or_text(page, list ? address_with(page->arena, list, "release", name) : NULL, "name", name);
        html(page->out, "</div></td><td class=\"number\">%s</td><td class=\"number quiet\">",
             format_count(page->arena, count_at(release, "crashes")));
        write_time(page, time_at(release, "last_seen"), AS_DATE);
        html(page->out, "</td></tr>");
    }
    html(page->out, "</tbody></table>");
    card_finish(page);
}

void part_duplicates(struct web_page *page, int64_t cluster)
{
    struct website *website = page->website;
    json_t *duplicates = page_hold(
        page, likely_duplicates(website->store, website->table, website->ruleset, cluster, page->error));
    if (!json_array_size(duplicates))
        return;
    card_start(page, "Likely duplicates", "They are only suggested");
    if (page_may_change(page))
        change_form_start(page, page_address(page, PAGE_CLUSTER, page->key), "duplicates", "", false);
    html(page->out, "<ol class=\"trail\">");
    FOR_EACH_ITEM (other, duplicates) {
        html(page->out, "<li><div>");
        link_cluster(page, other);
        html(page->out, "<small>%s. %.600s</small> ", format_crashes(page->arena, count_at(other, "crashes")),
             json_member_text(other, "reason"));
        state_badge(page, json_member_text(other, "state"));
        html(page->out, "</div>");
        if (page_may_change(page))
            write_button(page, "merge", json_member_text(other, "id"), "", "Merge here");
        html(page->out, "</li>");
    }
    html_trusted(page->out, page_may_change(page) ? "</ol></form>" : "</ol>");
    card_finish(page);
}

/* A part's signature differs from the others' at its end. */
static void write_parts(struct web_page *page, const char *heading, const json_t *parts, bool linked)
{
    size_t count = json_array_size(parts);
    if (!count)
        return;
    html(page->out, "<div class=\"prose\"><h3>%s</h3>", heading);
    for (size_t i = 0; i < MIN(count, (size_t)MOST_PARTS); i++) {
        const json_t *part = json_array_get(parts, i);
        const char *signature = json_member_text(part, "signature");
        html(page->out, "<p class=\"who part\" title=\"%s\">", signature);
        bool link = link_to(
            page, linked ? page_address(page, PAGE_CLUSTER, json_member_text(part, "id")) : NULL, "name");
        html(page->out, "%s", signature);
        link_finish(page, link);
        html(page->out, "<small>%s</small></p>", format_count(page->arena, count_at(part, "crashes")));
    }
    if (count > MOST_PARTS)
        html(page->out, "<small>and %zu more</small>", count - MOST_PARTS);
    html(page->out, "</div>");
}

static void write_merge_form(struct web_page *page)
{
    change_form_start(page, page_address(page, PAGE_CLUSTER, page->key), "merge", "fields", true);
    html(page->out,
         "<label>A duplicate's id or address <input data-keep name=\"merge\" value=\"%s\" required "
         "autocomplete=\"off\"></label>"
         "<div class=\"actions\"><button class=\"button\">Merge here</button></div></form>",
         form_field(page, "merge"));
}

static void write_split_form(struct web_page *page, int64_t cluster)
{
    struct website *website = page->website;
    enum change_outcome outcome = split_check(website->store, cluster, page->error);
    if (outcome == CHANGE_REFUSED)
        html(page->out, "<p class=\"prose quiet\">To split it, first undo the merge in its trail.</p>");
    if (!page_check(page, outcome != CHANGE_FAILED) || outcome == CHANGE_REFUSED)
        return;
    const json_t *plan = page_hold(
        page, split_preview(website->store, website->ruleset, cluster, 0, PREVIEWED_CRASHES, page->error));
    const json_t *parts = json_object_get(plan, "parts");
    bool divides = json_array_size(parts) > 1;
    bool is_sample =
        crashes_with(&website->table->counts[CRASH_CLUSTER], (size_t)cluster) > PREVIEWED_CRASHES;
    if (!divides && !is_sample) {
        html(page->out,
             "<p class=\"prose quiet\">Its crashes all have the same callers, so it cannot be split.</p>");
        return;
    }
    if (divides)
        write_parts(page, is_sample ? "A split of its newest crashes" : "A split would give", parts, false);
    const char *frames = divides ? arena_format(page->arena, "%ld", count_at(plan, "functions")) : "";
    change_form_start(page, page_address(page, PAGE_CLUSTER, page->key), "split", "fields", false);
    html(page->out,
         "<label>More frames <input data-keep name=\"frames\" type=\"number\" min=\"1\" max=\"%d\" "
         "value=\"%s\""
         " placeholder=\"the fewest that divide it\"></label><div class=\"actions\">",
         SPLIT_MOST_FUNCTIONS, form_field(page, "frames") ?: frames);
    write_button(page, "split", "1", "", "Split");
    html(page->out, "</div></form>");
}

void part_grouping(struct web_page *page, int64_t cluster)
{
    const json_t *grouping = page_hold(page, grouping_of(page->website->store, cluster, page->error));
    const json_t *merged = json_object_get(grouping, "merged"),
                 *parts = json_object_get(grouping, "other_parts");
    if (!page_may_change(page) && !json_array_size(merged) && !json_array_size(parts))
        return;
    card_start(page, "Merge or split", NULL);
    write_parts(page, "Merged into this cluster", merged, false);
    write_parts(page, "The other parts of its split", parts, true);
    if (page_may_change(page)) {
        write_merge_form(page);
        write_split_form(page, cluster);
    }
    card_finish(page);
}
