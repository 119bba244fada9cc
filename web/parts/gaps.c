#include "base/text.h"
#include "rules/triage/sources.h"
#include "web/parts/parts.h"

enum { MOST_BUILDS = 3, MOST_ALERTS = 3, MOST_SOURCES = 50 };

void part_source_alerts(struct web_page *page)
{
    const json_t *sources = page_hold(page, sources_health(page->website->store, page->error));
    for (size_t i = 0; i < MIN(json_array_size(sources), MOST_ALERTS); i++) {
        const json_t *source = json_array_get(sources, i);
        if (text_equal(member_text(source, "status"), "ok"))
            return;
        html(page->out, "<p class=\"alert failing\"><b>Crashes may be missing.</b> <code>%.200s</code> %s; ",
             member_text(source, "source"),
             text_equal(member_text(source, "status"), "silent") ? "is no longer polled" : "does not answer");
        html(page->out, "%s",
             member_text(source, "last_good_poll") ? "its last good poll was " : "it never has");
        if (member_text(source, "last_good_poll"))
            write_time(page, time_at(source, "last_good_poll"), AS_MOMENT);
        html(page->out, ".</p>");
    }
}

void part_sources(struct web_page *page)
{
    const json_t *sources = page_hold(page, sources_health(page->website->store, page->error));
    size_t count = json_array_size(sources);
    if (!count)
        return;
    card_start(page, "Sources",
               count > MOST_SOURCES
                   ? arena_format(page->arena, "%d of %zu, those in trouble first", MOST_SOURCES, count)
                   : "A source that has stopped answering is not a quiet night");
    html(page->out, "<table class=\"dense sources\"><thead><tr><th>Source</th><th>Status</th><th "
                    "class=\"number\">Last good "
                    "poll</th></tr></thead><tbody>\n");
    for (size_t i = 0; i < MIN(count, MOST_SOURCES); i++) {
        const json_t *source = json_array_get(sources, i), *watched = json_object_get(source, "watched");
        const char *status = member_text(source, "status");
        bool once = text_equal(status, "ok") && !json_is_true(watched) && !json_integer_value(watched);
        html(page->out,
             "<tr><td class=\"wide wrap\"><code>%.300s</code><div class=\"problem\">%.400s</div></td>"
             "<td><span class=\"badge %s\">%s</span></td><td class=\"number\">",
             member_text(source, "source"), member_text(source, "problem"), once ? "" : status,
             once ? "not watched" : status);
        write_time(page, time_at(source, "last_good_poll"), AS_MOMENT);
        html(page->out, "</td></tr>\n");
    }
    html(page->out, "</tbody></table>");
    card_finish(page);
}

static void list_counts(struct web_page *page, text_list *gaps)
{
    int64_t failures = 0, homeless = crashes_with(&page->website->census.counts[TRAIT_HOST], 0);
    struct query query = web_query(page->website->store, "failure_count");
    page_check(page, query_finish_integer(&query, &failures, page->error));
    if (failures)
        *vector_add(gaps) = arena_format(page->arena, "%s input%s could not be read.",
                                         format_count(page->arena, failures), plural((uint64_t)failures));
    if (homeless)
        *vector_add(gaps) =
            arena_format(page->arena, "The host of %s is unknown. A sidecar or --path-pattern can supply it.",
                         format_crashes(page->arena, homeless));
}

/* Most system libraries lack debug info, and that costs only line numbers. */
static void list_missing_binaries(struct web_page *page, const member_list *members, text_list *gaps)
{
    struct tally builds = missing_builds(page, members, MOST_BUILDS);
    FOR_EACH (count, &builds) {
        const struct lacking_build *build = &page->website->lacking.builds.items[count->value];
        if (build->is_binary)
            *vector_add(gaps) = arena_format(page->arena, "A build of %s was not found for %s.",
                                             build->module ? build->module : "a module",
                                             format_crashes(page->arena, count->crashes));
    }
}

void part_gaps(struct web_page *page, const member_list *members)
{
    GUARD(vector_release) text_list gaps = {0};
    list_counts(page, &gaps);
    list_missing_binaries(page, members, &gaps);
    if (!gaps.count)
        return;
    card_start(page, "What these pages cannot see", NULL);
    html(page->out, "<div class=\"prose\"><ul>");
    FOR_EACH (gap, &gaps)
        html(page->out, "<li>%.400s</li>", *gap);
    html(page->out, "</ul></div>");
    write_link(page, page_address(page, PAGE_GAPS, NULL), "more", "Failures and missing symbols →");
    card_finish(page);
}
