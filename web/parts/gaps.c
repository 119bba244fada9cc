/* The overview's card on what the store lacks. */
#include "base/text.h"
#include "web/parts/parts.h"

enum { MOST_BUILDS = 3 };

static void list_counts(struct web_page *page, text_list *gaps)
{
    int64_t homeless = crashes_with(&page->website->table->counts[CRASH_HOST], 0);
    int64_t failures = page_number(page, web_query(page->website->store, "failure_count"));
    if (failures)
        *vector_add(gaps) = arena_format(page->arena, "%s input%s could not be read.",
                                         format_count(page->arena, failures), plural((uint64_t)failures));
    if (homeless)
        *vector_add(gaps) =
            arena_format(page->arena, "The host of %s is unknown. A sidecar or --path-pattern can supply it.",
                         format_crashes(page->arena, homeless));
}

/* Most system libraries lack debug info, and that costs only line numbers. */
static void list_missing_binaries(struct web_page *page, text_list *gaps)
{
    struct lacking_builds builds = lacking_builds(page, MOST_BUILDS);
    FOR_EACH (build, &builds)
        if (build->is_binary)
            *vector_add(gaps) = arena_format(page->arena, "A build of %s was not found for %s.",
                                             build->module ? build->module : "a module",
                                             format_crashes(page->arena, build->crashes));
}

void part_gaps(struct web_page *page)
{
    GUARD(vector_release) text_list gaps = {0};
    list_counts(page, &gaps);
    list_missing_binaries(page, &gaps);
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
