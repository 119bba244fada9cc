/* The page of what the store lacks: sources that do not answer, failed inputs and missing symbols. */
#include "schema/rows/write.h"
#include "web/pages/pages.h"
#include "web/parts/health.h"
#include "web/parts/lists/table.h"
#include "web/parts/parts.h"
#include "web/parts/symbols.h"

enum { MOST_BUILDS = 100 };

static void write_failure(struct web_page *page, const json_t *failure)
{
    html(page->out,
         "<tr><td class=\"wide wrap\"><code>%.400s</code><div class=\"quiet\">%.800s</div></td><td>",
         json_member_text(failure, "source"), json_member_text(failure, "reason"));
    if (count_at(failure, "transient"))
        html(page->out, "<span class=\"badge watch\" title=\"It is tried again\">transient</span>");
    else
        html(page->out, "<span class=\"badge\">lasting</span>");
    html(page->out, "</td><td class=\"number extra\">%s</td><td class=\"number quiet extra\">",
         count_at(failure, "attempts") ? format_count(page->arena, count_at(failure, "attempts")) : "–");
    write_time(page, known(count_at(failure, "time")), AS_MOMENT);
    html(page->out, "</td></tr>\n");
}

static void write_failures(struct web_page *page)
{
    static const struct html_column COLUMNS[] = {
        {"Input and reason"}, {"Status"}, {"Attempts", "number extra"}, {"Last tried", "number extra"}, {0}};
    struct page_listing listing = listing_read(page, (const struct sort[]){{"time"}, {0}});
    listing.total = (size_t)page_number(page, web_query(page->website->store, "failure_count"));
    struct query query =
        web_query(page->website->store, "failures", (int64_t)listing.rows, (int64_t)listing.from);
    json_t *failures = page_hold(page, rows_array(query, page->error));
    card_start(page, "Ingest failures", "Inputs that could not be read, newest first");
    if (listing.total) {
        table_start(page, "dense", NULL, COLUMNS);
        FOR_EACH_ITEM (failure, failures)
            write_failure(page, failure);
        table_finish(page);
    } else {
        write_nothing(page, "Every input was read", NULL);
    }
    write_pager(page, &listing);
    card_finish(page);
}

static void write_build(struct web_page *page, const struct lacking_build *build)
{
    bool binary = build->is_binary;
    html(page->out,
         "<tr><td class=\"wide wrap\"><b>%.200s</b><div class=\"quiet\"><code>%.128s</code></div></td>"
         "<td><span class=\"badge %s\">%s</span></td><td class=\"number\">%s</td></tr>\n",
         build->module, build->build_id, binary ? "suspect" : "", binary ? "binary" : "debug info",
         format_count(page->arena, build->crashes));
}

static void write_builds(struct web_page *page)
{
    static const struct html_column COLUMNS[] = {
        {"Module and build id"}, {"Lacks"}, {"Crashes", "number"}, {0}};
    struct lacking_builds builds = lacking_builds(page, MOST_BUILDS);
    size_t count = builds.total;
    card_start(
        page, "Missing symbols",
        count > MOST_BUILDS
            ? arena_format(page->arena, "%d of %zu; 'epicore symbols missing' lists all", MOST_BUILDS, count)
            : "Without its binary, a frame has no name; without debug info, no line");
    if (count) {
        table_start(page, "dense", NULL, COLUMNS);
        FOR_EACH (build, &builds)
            write_build(page, build);
        table_finish(page);
        html(page->out, "<p class=\"more quiet\">Where the builds' files are, run ");
        write_symbols_command(page);
        html(page->out, "</p>");
    } else {
        write_nothing(page, "No crash lacks symbols", NULL);
    }
    card_finish(page);
}

void write_gaps(struct web_page *page)
{

    page_start_titled(page, "Gaps",
                      "What the other pages cannot see: sources that do not answer, inputs that failed, "
                      "and missing symbols.");
    html(page->out, "</header>");
    part_sources(page);
    write_failures(page);
    write_builds(page);
    part_room(page);
    page_finish(page);
}
