#include "base/text.h"
#include "ingest/store/specimens.h"
#include "web/parts/parts.h"

enum { MOST_BUILDS = 3 };

static void list_counts(struct web_page *page, text_list *gaps)
{
    struct query query = web_query(page->website->store, "gaps");
    bool answered = query_next(&query);
    int64_t failures = answered ? column_integer(&query, 0) : 0,
            homeless = answered ? column_integer(&query, 1) : 0;
    page_check(page, query_finish(&query, page->error));
    if (failures)
        *vector_add(gaps) = arena_format(
            page->arena, "%s input%s could not be read: epicore sql 'SELECT * FROM failures' says why.",
            format_count(page->arena, failures), plural((uint64_t)failures));
    if (homeless)
        *vector_add(gaps) =
            arena_format(page->arena, "The host of %s is unknown. A sidecar or --path-pattern can supply it.",
                         format_crashes(page->arena, homeless));
}

/* Most system libraries lack debug info, and that costs only line numbers. */
static void list_missing_binaries(struct web_page *page, text_list *gaps)
{
    enum { MODULE, BUILD_ID, MISSING, CRASHES };
    struct query query = missing_symbols_query(page->website->store);
    for (int listed = 0; listed < MOST_BUILDS && query_next(&query);) {
        if (!text_equal(column_text(&query, MISSING), "binary"))
            continue;
        const char *module = column_text(&query, MODULE);
        *vector_add(gaps) = arena_format(
            page->arena, "A build of %s was not found for %s: see 'epicore symbols missing'.",
            module ? module : "a module", format_crashes(page->arena, column_integer(&query, CRASHES)));
        listed++;
    }
    page_check(page, query_finish(&query, page->error));
}

void part_gaps(struct web_page *page)
{
    GUARD(vector_release) text_list gaps = {0};
    list_counts(page, &gaps);
    list_missing_binaries(page, &gaps);
    if (!gaps.count)
        return;
    card_start(page, "What this report cannot see", NULL);
    html(page->out, "<div class=\"prose\"><ul>");
    FOR_EACH (gap, &gaps)
        html(page->out, "<li>%.400s</li>", *gap);
    html(page->out, "</ul></div>");
    card_finish(page);
}
