/* The health of the watched sources. */
#include "triage/sources.h"
#include "base/text.h"
#include "web/parts/lists/table.h"
#include "web/parts/parts.h"

enum { MOST_ALERTS = 3, MOST_SOURCES = 50 };

void part_source_alerts(struct web_page *page)
{
    const json_t *sources = page_hold(page, sources_health(page->website->store, page->error));
    for (size_t i = 0; i < MIN(json_array_size(sources), MOST_ALERTS); i++) {
        const json_t *source = json_array_get(sources, i);
        if (text_equal(json_member_text(source, "status"), "ok"))
            return;
        html(page->out, "<p class=\"alert failing\"><b>Crashes may be missing.</b> <code>%.200s</code> %s; ",
             json_member_text(source, "source"),
             text_equal(json_member_text(source, "status"), "silent") ? "is no longer polled"
                                                                      : "does not answer");
        html(page->out, "%s",
             json_member_text(source, "last_good_poll") ? "its last good poll was " : "it never has");
        if (json_member_text(source, "last_good_poll"))
            write_time(page, time_at(source, "last_good_poll"), AS_MOMENT);
        html(page->out, ".</p>");
    }
}

void part_sources(struct web_page *page)
{
    static const struct html_column COLUMNS[] = {{"Source"}, {"Status"}, {"Last good poll", "number"}, {0}};
    const json_t *sources = page_hold(page, sources_health(page->website->store, page->error));
    size_t count = json_array_size(sources);
    if (!count)
        return;
    card_start(page, "Sources",
               count > MOST_SOURCES
                   ? arena_format(page->arena, "%d of %zu, those in trouble first", MOST_SOURCES, count)
                   : "While one does not answer, its crashes are missing here");
    table_start(page, "dense", NULL, COLUMNS);
    for (size_t i = 0; i < MIN(count, MOST_SOURCES); i++) {
        const json_t *source = json_array_get(sources, i), *watched = json_object_get(source, "watched");
        const char *status = json_member_text(source, "status");
        bool once = text_equal(status, "ok") && !json_is_true(watched) && !json_integer_value(watched);
        html(page->out,
             "<tr><td class=\"wide wrap\"><code>%.300s</code><div class=\"problem\">%.400s</div></td>"
             "<td><span class=\"badge %s\">%s</span></td><td class=\"number\">",
             json_member_text(source, "source"), json_member_text(source, "problem"), once ? "" : status,
             once ? "not watched" : status);
        write_time(page, time_at(source, "last_good_poll"), AS_MOMENT);
        html(page->out, "</td></tr>\n");
    }
    table_finish(page);
    card_finish(page);
}
