#include "web/pages/live/user_query.h"

#include "web/actions.h"
#include "web/filter.h"

enum { MOST_ROWS = 1000, MOST_CELLS = 50000, MOST_CSV_ROWS = 1000000 };
#define MOST_SHOWN_BYTES (2 * MIB)

/* What is the user's fault stands on the page, beside the form. Returns whether all is well. */
static bool take_status(struct web_page *page, int status)
{
    page->status = status;
    page->complaint = status ? arena_copy(page->arena, page->error->message) : NULL;
    return page_check(page, status != 500) && !status;
}

static void run_query(struct web_page *page, const char *sql)
{
    struct inquiry inquiry = {
        INQUIRY_ROWS,         sql, MOST_ROWS, MOST_CELLS, MOST_SHOWN_BYTES, page_disclosure(page),
        page->request->client};
    GUARD(buffer_release) struct buffer text = {.limit = 2 * MOST_SHOWN_BYTES};
    int64_t began = time_monotonic();
    if (!take_status(page, action_inquire(page->website->inquirer, &inquiry, &text, page->error)))
        return;
    json_t *result = json_loads(buffer_text(&text), 0, NULL);
    if (!result)
        error_set(page->error, "the query's answer cannot be read");
    json_object_set_new(result, "milliseconds", json_integer((time_monotonic() - began) / 1000));
    page->result = page_hold(page, result);
}

static void run_study(struct web_page *page, struct study *study)
{
    const char *where = page_parameter(page, "where");
    struct crash_filter filter = page_filter(page);
    if (page->complaint || (!where && !filter_is_set(&filter)))
        return;
    struct inquiry condition = {INQUIRY_CONDITION, where, .disclosure = page_disclosure(page),
                                page->request->client};
    struct inquirer *inquirer = page->website->inquirer;
    if (take_status(page, inquiry_status(inquirer->study(inquirer, page->website->shared, condition, &filter,
                                                         study, page->error))))
        page->study = study;
}

void user_query_run(struct web_page *page, struct study *study)
{
    if (page->kind == PAGE_CONSOLE && page_parameter(page, "q"))
        run_query(page, page_parameter(page, "q"));
    if (page->kind == PAGE_STUDY)
        run_study(page, study);
}

void user_query_as_csv(struct web_page *page)
{
    struct inquiry inquiry = {
        INQUIRY_CSV,      page_parameter(page, "q") ?: "", MOST_CSV_ROWS,        UINT64_MAX,
        page->out->limit, page_disclosure(page),           page->request->client};
    page_accept(page, action_inquire(page->website->inquirer, &inquiry, page->out, page->error));
}

void write_running_sign(struct web_page *page)
{
    struct inquirer *inquirer = page->website->inquirer;
    size_t others = inquirer ? inquirer->count(inquirer) : 0;
    html(page->out, "<span class=\"running\" role=\"status\" hidden>Running… <button class=\"button\" "
                    "type=\"button\">Cancel</button></span>");
    if (others)
        html(page->out, "<small>%zu other quer%s running.</small>", others, others == 1 ? "y is" : "ies are");
}
