#include "web/pages/live/user_query.h"

#include "web/actions.h"

enum { MOST_ROWS = 1000, MOST_CELLS = 50000, MOST_CSV_ROWS = 1000000 };
#define MOST_SHOWN_BYTES (2 * MIB)
#define MOST_COHORT_BYTES (256 * MIB)

static void inquire(struct web_page *page, const struct inquiry *inquiry)
{
    GUARD(buffer_release) struct buffer text = {.limit = MOST_COHORT_BYTES};
    int64_t began = time_monotonic();
    page->status = action_inquire(page->website->inquirer, inquiry, &text, page->error);
    if (page->status) {
        page->complaint = arena_copy(page->arena, page->error->message);
        page_check(page, page->status != 500);
        return;
    }
    json_t *result = json_loads(buffer_text(&text), 0, NULL);
    if (!result)
        error_set(page->error, "the query's answer cannot be read");
    json_object_set_new(result, "milliseconds", json_integer((time_monotonic() - began) / 1000));
    page->result = page_hold(page, result);
}

void user_query_run(struct web_page *page)
{
    const char *sql;
    if (page->kind == PAGE_CONSOLE && (sql = page_parameter(page, "q")))
        inquire(page, &(struct inquiry){INQUIRY_ROWS, sql, MOST_ROWS, MOST_CELLS, MOST_SHOWN_BYTES});
    if (page->kind == PAGE_STUDY && (sql = page_parameter(page, "where")))
        inquire(page,
                &(struct inquiry){INQUIRY_COHORT, sql, .most_bytes = MOST_COHORT_BYTES, .window = ALL_TIME});
}

void user_query_as_csv(struct web_page *page)
{
    struct inquiry inquiry = {INQUIRY_CSV, page_parameter(page, "q") ?: "", MOST_CSV_ROWS, UINT64_MAX,
                              page->out->limit};
    page_accept(page, action_inquire(page->website->inquirer, &inquiry, page->out, page->error));
}
